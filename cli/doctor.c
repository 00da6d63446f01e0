#include "sections.h"

#include <string.h>

enum { MOST_COPIES_SHOWN = 6 };

static void show_frameworks(Value result) {
    EACH_ITEM (framework, result, "frameworks") {
        const char *version = text_or(framework, "version", NULL);
        print("         %s%s%s", text_of(framework, "name"), version ? " " : "", version ? version : "");
        if (!flag_of(framework, "gpu")) {
            print(_(", CPU only"));
        }
        if (text_or(framework, "cuda", NULL)) {
            print(_(", built for CUDA %s"), text_of(framework, "cuda"));
        }
        if (text_or(framework, "cudnn", NULL)) {
            print(_(", cuDNN %s"), text_of(framework, "cudnn"));
        }
        print("\n");
    }
}

static void show_driver(Value result) {
    Value driver = cudnnctl_member(result, "driver");
    print(_("Driver   %s"),
          text_is(driver, "state", "absent") ? _("none found") : text_or(driver, "version", _("version unknown")));
    EACH_ITEM (gpu, result, "gpus") {
        print(_("; %s (compute capability %s)"), text_of(gpu, "name"), text_of(gpu, "compute_capability"));
    }
    print("\n");
    if (text_or(driver, "cuda_ceiling", NULL)) {
        print(
            _("         runs CUDA up to %s: the \"CUDA Version\" in nvidia-smi is this ceiling, not an installation\n"),
            text_of(driver, "cuda_ceiling"));
    } else {
        print_to(STREAM_OUT, FAINT,
                 _("         (the \"CUDA Version\" in nvidia-smi is a driver's ceiling, not an installation)\n"));
    }
}

static void show_installations(Value result, bool all) {
    const char *heading = _("Toolkit ");
    if (!count_of(result, "toolkits")) {
        print(_("%s none found\n"), heading);
    }
    EACH_ITEM (toolkit, result, "toolkits") {
        print("%s %-9s %s\n", heading, text_of(toolkit, "version"), text_of(toolkit, "path"));
        heading = "        ";
    }
    if (all) {
        print(_("         CUDA_PATH: %s; first nvcc on PATH: %s\n"), text_or(result, "cuda_path", _("not set")),
              text_or(result, "nvcc", _("none")));
    }
    size_t shown = 0;
    if (!count_of(result, "copies")) {
        print(_("cuDNN    none found\n"));
    }
    EACH_ITEM (copy, result, "copies") {
        if (!all && shown == MOST_COPIES_SHOWN) {
            print(_("         and %zu more; -v shows them\n"), count_of(result, "copies") - shown);
            break;
        }
        print("%s %-9s %s", shown++ ? "        " : "cuDNN   ", text_of(copy, "version"), text_of(copy, "path"));
        print_to(STREAM_OUT, FAINT, " (%s%s%s%s)\n",
                 _(text_is(copy, "owner", "unknown") ? N_("owner unknown") : text_of(copy, "owner")),
                 text_or(copy, "cuda", NULL) ? _("; for CUDA ") : "", text_or(copy, "cuda", ""),
                 flag_of(copy, "complete") ? "" : _("; not a whole set"));
    }
}

static bool is_cudnn(Value library) {
    return strstr(text_of(library, "name"), "cudnn") != NULL;
}

// pip's folders differ only in the component's name, which would give each library a line of its own.
static int shared_length(const char *path) {
    const char *packages = strstr(path, "-packages");
    return packages && strncmp(packages + 10, "nvidia", 6) == 0 && !strstr(packages, "cudnn")
               ? (int)(packages - path) + 16
               : folder_length(path);
}

static bool shares_line(Value a, Value b) {
    const char *first = text_or(a, "path", "");
    const char *second = text_or(b, "path", "");
    return is_cudnn(a) == is_cudnn(b) && text_is(a, "status", text_of(b, "status")) &&
           shared_length(first) == shared_length(second) && strncmp(first, second, (size_t)shared_length(first)) == 0 &&
           (!is_cudnn(a) || text_is(a, "version", text_or(b, "version", "")) ||
            strncmp(text_or(a, "version", ""), text_or(b, "version", ""), 5) == 0);
}

static void show_library(Value library, size_t others) {
    const char *path = text_or(library, "path", NULL);
    bool loaded = text_is(library, "status", "loaded");
    print_mark(loaded ? GOOD : BAD);
    int padding = 28 - (int)strlen(text_of(library, "name")) - (others ? 9 + (others > 9) : 0);
    print("%s", text_of(library, "name"));
    if (others) {
        print(_(" + %zu more"), others);
    }
    print("%*s ", padding > 0 ? padding : 0, "");
    if (path) {
        print("%-9s %.*s", text_or(library, "version", ""), others ? shared_length(path) : folder_length(path), path);
    }
    if (!loaded) {
        print("%s%s", path ? ": " : "", _(text_of(library, "status")));
    }
    if (path) {
        print_to(STREAM_OUT, FAINT, " (%s)\n", rule_text(text_of(library, "rule")));
    } else {
        print_to(STREAM_OUT, FAINT, _(" (needed by %s)\n"), C_("requester", text_of(library, "needed_by")));
    }
}

static void show_libraries(Value result, bool all) {
    if (count_of(result, "libraries")) {
        print("\n");
    }
    EACH_ITEM (library, result, "libraries") {
        size_t count = 0;
        Value first = NULL;
        EACH_ITEM (other, result, "libraries") {
            if (shares_line(library, other) && count++ == 0) {
                first = other;
            }
        }
        if (all || library == first) {
            show_library(library, all ? 0 : count - 1);
        }
        EACH_ITEM (hidden, all ? library : NULL, "hidden") {
            print_to(STREAM_OUT, FAINT, _("       hides %s %s\n"), text_or(hidden, "version", ""),
                     text_of(hidden, "path"));
        }
    }
}

// The fence is made of tildes, and longer than any that a path could hold by accident.
static void show_markdown(Value result) {
    print("### cudnnctl %s on %s\n\n~~~~~~text\n", cudnnctl_version(), text_of(result, "platform"));
    show_doctor(result, (Style){.verbose = true});
    print("~~~~~~\n");
}

void show_doctor(Value result, Style style) {
    if (style.markdown) {
        show_markdown(result);
        return;
    }
    show_target(result);
    show_frameworks(result);
    show_driver(result);
    show_installations(result, style.verbose);
    show_libraries(result, style.verbose);
    print("\n");
    show_findings(result);
    if (!has_error(result) && !text_is(cudnnctl_member(result, "target"), "kind", "process")) {
        print(_("The files and settings show no error. Nothing was run; `cudnnctl verify` really loads cuDNN.\n"));
    }
}
