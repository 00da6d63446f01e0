// What a report says about a traced run, live or from a snapshot.
#include "sections.h"

#include <string.h>

#define FIRST_CRASH_STATUS 0x80000000LL

// 128 more than SIGILL, SIGABRT, SIGBUS, SIGFPE or SIGSEGV.
static bool is_a_shells_crash_status(long long status) {
    return status == 132 || status == 134 || status == 135 || status == 136 || status == 139;
}

static void show_ending_of_command(Value observed) {
    long long status = cudnnctl_number(cudnnctl_member(observed, "exit"));
    if (text_is(observed, "ending", "interrupted")) {
        print(_("The command was interrupted.\n"));
    } else if (text_is(observed, "ending", "crashed") && status > 0xFF) {
        print(_("The command crashed, with status 0x%llX.\n"), (unsigned long long)status);
    } else if (text_is(observed, "ending", "crashed")) {
        print(_("The command crashed, with signal %lld.\n"), status - 128);
    } else if (is_a_shells_crash_status(status)) {
        print(_("The command ended with status %lld, which a shell gives when a program has crashed.\n"), status);
    } else {
        print(_("The command ended with status %lld.\n"), status);
    }
}

static void show_failed_program(Value program) {
    long long status = cudnnctl_number(cudnnctl_member(program, "exit"));
    if (status >= FIRST_CRASH_STATUS) {
        print(_("%s, which it started, crashed, with status 0x%llX.\n"), text_of(program, "path"),
              (unsigned long long)status);
    } else {
        print(_("%s, which it started, ended with status %lld.\n"), text_of(program, "path"), status);
    }
}

// A launcher's own programs often fail for no fault, so only those that lacked a library or use the GPU are named.
static void show_failed_programs(Value observed, Style style) {
    EACH_ITEM (program, observed, "failed_programs") {
        if (style.verbose || flag_of(program, "failed_to_load") || flag_of(program, "uses_gpu")) {
            show_failed_program(program);
        }
    }
}

static bool has_failed(Value observed) {
    if (text_is(observed, "ending", "interrupted")) {
        return false;
    }
    EACH_ITEM (program, observed, "failed_programs") {
        if (flag_of(program, "uses_gpu")) {
            return true;
        }
    }
    return cudnnctl_number(cudnnctl_member(observed, "exit")) != 0;
}

static void show_load(Value load) {
    const char *path = text_or(load, "path", NULL);
    if (path) {
        print_mark(GOOD);
        print("%s", path);
    } else {
        print_mark(flag_of(load, "harmless") ? FAINT : BAD);
        print("%s: %s", text_or(load, "found", text_of(load, "asked_as")), words_for(text_of(load, "status")));
    }
    print_to(STREAM_OUT, FAINT, _(" (asked for by %s)\n"), text_of(load, "asked_by"));
}

static void show_loads(Value observed, Style style) {
    if (!flag_of(observed, "watched")) {
        print_to(STREAM_OUT, CAUTION,
                 _("It could not be watched, so this report comes from its output and from its files.\n"));
        return;
    }

    size_t loaded = 0;
    size_t probes = 0;
    EACH_ITEM (load, observed, "loads") {
        loaded += cudnnctl_member(load, "path") != NULL;
        probes += flag_of(load, "harmless");
        if (style.verbose) {
            show_load(load);
        }
    }

    print(P_("%zu library was loaded.", "%zu libraries were loaded.", loaded), loaded);
    if (probes) {
        print(P_(" %zu other attempt failed harmlessly.", " %zu other attempts failed harmlessly.", probes), probes);
    }
    print("%s\n", style.verbose ? "" : _(" Add -v to list them."));

    if (!flag_of(observed, "judged")) {
        print(_("None of them was an NVIDIA library, so this report comes from its output and from its files.\n"));
    }
}

static const char *outcome_text(Value outcome) {
    return text_is(outcome, "status", "loaded") ? text_of(outcome, "path") : words_for(text_of(outcome, "status"));
}

static bool is_same_outcome(Value a, Value b) {
    const char *first = text_or(a, "path", "");
    const char *second = text_or(b, "path", "");
    int length = folder_length(first);
    return text_is(a, "status", text_of(b, "status")) && length == folder_length(second) &&
           strncmp(first, second, (size_t)length) == 0;
}

static bool is_same_difference(Value a, Value b) {
    Value first = cudnnctl_member(a, "predicted");
    Value second = cudnnctl_member(b, "predicted");
    if (!first || !second) {
        return first == second;
    }
    return is_same_outcome(first, second) &&
           is_same_outcome(cudnnctl_member(a, "observed"), cudnnctl_member(b, "observed"));
}

static void show_difference(Value difference, size_t others) {
    Value predicted = cudnnctl_member(difference, "predicted");
    const char *observed = outcome_text(cudnnctl_member(difference, "observed"));
    print("  %s", text_of(difference, "name"));
    if (others) {
        print(P_(" + %zu more", " + %zu more", others), others);
    }

    if (predicted) {
        print(_(": predicted %s, seen %s\n"), outcome_text(predicted), observed);
    } else {
        print(_(": not predicted, seen %s\n"), observed);
    }
}

static void show_differences(Value observed, Style style) {
    if (count_of(observed, "differences")) {
        print(
            _("The command loaded other files than doctor would expect. This report goes by what it really loaded:\n"));
    }
    EACH_ITEM (difference, observed, "differences") {
        Group group = group_of(difference, observed, "differences", is_same_difference);
        if (style.verbose) {
            show_difference(difference, 0);
        } else if (difference == group.first) {
            show_difference(difference, group.count - 1);
        }
    }
}

void show_observed(Value result, Style style) {
    Value observed = cudnnctl_member(result, "observed");
    if (!observed) {
        return;
    }

    show_ending_of_command(observed);
    show_failed_programs(observed, style);
    show_loads(observed, style);
    if (flag_of(observed, "watched") && !flag_of(observed, "judged") && has_failed(observed) && has_error(result)) {
        print(_("The errors below were found in the files, and may not be why the command failed.\n"));
    }
    show_differences(observed, style);
    print("\n");
}

void show_observed_verdict(Value result) {
    Value observed = cudnnctl_member(result, "observed");
    if (has_error(result)) {
        return;
    }

    if (!flag_of(observed, "judged")) {
        print(_("The files and settings show no problem with CUDA or cuDNN.\n"));
    } else if (text_is(result, "verdict", "nothing-recognised")) {
        print(_("The command asked for no NVIDIA library.\n"));
    } else if (has_failed(observed)) {
        print(_("The command failed, but the libraries that it loaded do not show why.\n"));
    } else {
        print(_("No error was found in the libraries that the command loaded.\n"));
    }
}
