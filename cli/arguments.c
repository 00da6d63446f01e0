#include "arguments.h"

#include "suggestions.h"

#include <stdio.h>
#include <string.h>

static void refuse(Invocation *call, const char *problem, const char *word) {
    if (!call->problem) {
        call->problem = problem;
        call->bad_word = word;
    }
}

static bool is_spelled(const Flag *flag, const char *word) {
    if (word[1] != '-') {
        return word[1] == flag->letter && !word[2];
    }
    size_t length = strcspn(word + 2, "=");
    return strlen(flag->name) == length && strncmp(word + 2, flag->name, length) == 0;
}

// Among the command's flags, or among all if that is NULL.
static const Flag *find_flag(const Command *command, const char *word) {
    for (const Flag *flag = NULL; (flag = cudnnctl_option_after(command, flag));) {
        if (flag->scope != CUDNNCTL_OPTION_LIBRARY && is_spelled(flag, word)) {
            return flag;
        }
    }
    return NULL;
}

// A pasted message may start with dashes too, as CMake's do.
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && word[strcspn(word, "= \n")] != ' ' && word[strcspn(word, "= \n")] != '\n';
}

static void take_flag(Invocation *call, const Flag *flag, const char *value, cudnnctl_request *request) {
    call->style.json |= strcmp(flag->name, "json") == 0;
    call->style.verbose |= strcmp(flag->name, "verbose") == 0;
    call->style.markdown |= strcmp(flag->name, "markdown") == 0;
    call->style.csv |= strcmp(flag->name, "csv") == 0;
    call->wants_help |= strcmp(flag->name, "help") == 0;
    call->has_input |= strcmp(flag->name, "clipboard") == 0;
    call->language = strcmp(flag->name, "lang") == 0 ? value : call->language;
    if (strcmp(flag->name, "report-to") == 0) {
        call->report_to = value;
    }
    if (flag->scope == CUDNNCTL_OPTION_FRONT_END) {
        return;
    }

    // The request remembers a setter's failure, and the operation reports it.
    if (flag->value) {
        cudnnctl_set_text(request, flag->name, value);
    } else {
        cudnnctl_set_switch(request, flag->name, true);
    }
}

// Returns how many further words the flag took.
static int read_flag(Invocation *call, const char *word, const char *next, cudnnctl_request *request) {
    const Flag *flag = find_flag(call->command, word);
    const char *attached = strchr(word, '=');
    bool takes_value = flag && flag->value && (flag->value[0] != '[' || attached || (next && !is_flag(next)));
    if (strcmp(word, "--version") == 0) {
        call->wants_version = true;
    } else if (!flag) {
        call->meant_flag = call->problem ? call->meant_flag : suggest_flag(call->command, word + strspn(word, "-"));
        refuse(call, N_("this command has no flag \"%.400s\""), word);
    } else if (takes_value && !attached && (!next || is_flag(next))) {
        refuse(call, N_("a value is missing after \"%.400s\""), word);
    } else if (!flag->value && attached) {
        refuse(call, N_("no value belongs in \"%.400s\""), word);
    } else {
        const char *value = attached ? attached + 1 : next;
        take_flag(call, flag, takes_value ? value : "", request);
        return takes_value && !attached;
    }
    return 0;
}

// The command is the first word that is neither a flag nor a flag's value. Returns its index, or 0.
static int read_command(Invocation *call, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const Flag *flag = is_flag(argv[i]) ? find_flag(NULL, argv[i]) : NULL;
        if (is_flag(argv[i])) {
            i += flag && flag->value && !strchr(argv[i], '=');
        } else if (strcmp(argv[i], "help") == 0 || strcmp(argv[i], "/?") == 0) {
            call->wants_help = true;
        } else if (strcmp(argv[i], "version") == 0) {
            call->wants_version = true;
            return i;
        } else {
            call->named_command = cudnnctl_command_named(argv[i]) != NULL;
            call->command = call->named_command ? cudnnctl_command_named(argv[i]) : call->command;
            call->unknown_command = !call->named_command;
            if (call->unknown_command) {
                refuse(call, N_("there is no command \"%.400s\""), argv[i]);
            }
            return i;
        }
    }
    return 0;
}

Invocation parse_arguments(int argc, char **argv, cudnnctl_request *request) {
    Invocation call = {.command = default_command(), .language = "auto"};
    int command_at = read_command(&call, argc, argv);
    size_t arguments = 0;
    bool only_arguments = false;
    for (int i = 1; i < argc; i++) {
        if (i == command_at) {
            continue;
        }
        if (!only_arguments && strcmp(argv[i], "--") == 0) {
            only_arguments = true;
        } else if (!only_arguments && is_flag(argv[i])) {
            i += read_flag(&call, argv[i], argv[i + 1], request);
        } else if (!call.wants_help && ++arguments > call.command->most_arguments) {
            call.has_extra_argument |= !call.problem;
            refuse(&call, N_("one argument too many (put a path with spaces in quotes): \"%.400s\""), argv[i]);
        } else {
            call.argument = argv[i];
            cudnnctl_add_argument(request, argv[i]);
        }
        // Everything after the program that `run` starts is that program's.
        only_arguments |= arguments && call.command->run == cudnnctl_run;
    }
    call.has_input |= arguments > 0;
    // A report for a bug tracker is in English unless --lang says otherwise.
    if (!cudnnctl_set_language(request,
                               call.style.markdown && strcmp(call.language, "auto") == 0 ? "en" : call.language)) {
        refuse(&call, N_("there is no language \"%.400s\""), call.language);
    }
    return call;
}

cudnnctl_result *usage_failure(const Invocation *call) {
    char message[600];
    char hint[600];
    const Command *meant = call->unknown_command ? suggest_command(call->bad_word) : NULL;
    if (call->bad_word && !call->meant_flag && strncmp(call->bad_word, "--", 2) == 0 &&
        cudnnctl_command_named(call->bad_word + 2)) {
        meant = cudnnctl_command_named(call->bad_word + 2);
    }
    const char *example = call->has_extra_argument ? example_of(call->command) : NULL;
    const char *for_path = call->unknown_command ? command_for_path(call->bad_word) : NULL;
    print_into(message, sizeof message, _(call->problem), call->bad_word);
    if (meant || call->meant_flag) {
        print_into(hint, sizeof hint, _("did you mean %s%s?"), meant ? "cudnnctl " : "--",
                   meant ? meant->name : call->meant_flag->name);
    } else if (for_path) {
        print_into(hint, sizeof hint, _("did you mean cudnnctl %s \"%.400s\"?"), for_path, call->bad_word);
    } else if (example) {
        print_into(hint, sizeof hint, _("for example: %s"), example);
    } else {
        print_into(hint, sizeof hint, _("see: cudnnctl %s%s--help"), call->named_command ? call->command->name : "",
                   call->named_command ? " " : "");
    }
    return cudnnctl_usage_error(message, hint);
}
