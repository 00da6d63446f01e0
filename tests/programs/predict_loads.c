// Runs the loader model over a script, and prints what real_loads prints for the same script.
// Usage: predict_loads PROGRAM VERB=SUBJECT...
#include "diagnosis/loader/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Action read_action(const char *word) {
    Action action = {.subject = str_after(word, "=")};
    if (str_starts(word, "add=")) {
        action.kind = ACTION_ADD_FOLDER;
    } else if (str_starts(word, "prefer=")) {
        action.kind = ACTION_SET_DLL_FOLDER;
    } else if (str_starts(word, "path=")) {
        action.kind = ACTION_PREPEND_PATH;
    } else if (str_starts(word, "defaults:")) {
        action.kind = ACTION_DEFAULT_FLAGS;
    }
    action.flags = (unsigned)strtoul(str_or(str_after(word, ":"), "0"), NULL, 16);
    return action;
}

static bool is_import_of(const Load *load, const Load *importer) {
    EACH (const char, name, importer->binary->imports) {
        if (str_equal_fold(name, load->name)) {
            return true;
        }
    }
    return false;
}

// An export that is missing, or forwarded to a DLL that fails.
static bool has_unbound_export(const Process *process, const Action *action) {
    EACH (const Load, load, process->loads) {
        bool failed_forward = load->importer && load->outcome != LOAD_DONE && !is_import_of(load, load->importer);
        if (load->action == action && (load->outcome == LOAD_MISSING_SYMBOL || failed_forward)) {
            return true;
        }
    }
    return false;
}

static void print_outcome(Context *ctx, const Process *process, const Load *load) {
    const Load *cause = list_at(load_root_failures(ctx, load), 0);
    printf("%s", outcome_name(load->outcome));
    printf("\t%s\t%s\n", cause ? outcome_name(cause->outcome) : "",
           has_unbound_export(process, load->action) ? "unbound" : "");
    EACH (const Load, other, load->outcome == LOAD_DONE ? (LoadList){0} : process->loads) {
        if (other->action == load->action && other->outcome == LOAD_DONE && other->path && !other->reused) {
            printf("unloaded\t%s\n", other->path);
        }
    }
    EACH (const Load, module, process->modules) {
        printf("module\t%s\t%s\n", module->path, rule_name(ctx, module->rule));
    }
}

static void follow_script(Context *ctx, int argc, char **argv) {
    Machine *machine = machine_live(ctx, NULL);
    Launch launch = {.platform = machine->platform,
                     .program = argv[1],
                     .program_folder = path_parent(ctx, argv[1]),
                     .watched_libraries = "t#*|libt#*",
                     .watched_symbols = "t#*"};
    Process *process = process_start(machine, &launch);
    print_outcome(ctx, process, process->last);
    for (int i = 2; i < argc && ((const Load *)list_at(process->loads, 0))->outcome == LOAD_DONE; i++) {
        Action *action = NEW(ctx, Action);
        *action = read_action(argv[i]);
        // from:CALLER=NAME is a dlopen made by that library.
        if (str_starts(argv[i], "from:")) {
            *action =
                (Action){.subject = action->subject, .caller = str_slice(ctx, argv[i] + 5, strcspn(argv[i] + 5, "="))};
        }
        if (action->caller && !process_module(process, action->caller)) {
            continue;
        }
        const Load *load = process_run(process, action);
        if (load) {
            print_outcome(ctx, process, load);
        }
    }
}

int main(int argc, char **argv) {
    static Context ctx;
    if (argc < 2) {
        return 2;
    }
    follow_script(&ctx, argc, argv);
    ctx_release(&ctx);
    return 0;
}
