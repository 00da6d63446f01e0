// Variables, the stored PATH, and toolkits that they name.
#include "core/os/registry.h"
#include "diagnosis/rules/path_faults.h"
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/stored_path.h"

#include <string.h>

#define NVIDIA_FILES "cudnn*.dll|cudart64*.dll|cublas*.dll"

enum { SETX_LIMIT = 1024 };

static size_t character_count(const char *text) {
    size_t count = 0;
    for (; text && *text; text++) {
        count += (*text & 0xC0) != 0x80;
    }
    return count;
}

void judge_stored_path(Judge *judge) {
    Machine *machine = judge->machine;
    if (!machine->windows_folder) {
        return;
    }
    if (character_count(stored_value(machine, MACHINE_VARIABLES, "Path")) == SETX_LIMIT) {
        report(judge->findings, FINDING_PATH_TRUNCATED, "whose", _("machine's"), NULL);
    }
    if (character_count(stored_value(machine, USER_VARIABLES, "Path")) == SETX_LIMIT) {
        report(judge->findings, FINDING_PATH_TRUNCATED, "whose", _("user's"), NULL);
    }
    static const FindingId ids[] = {[ENTRY_DEAD] = FINDING_PATH_ENTRY_DEAD,
                                    [ENTRY_REPEATED] = FINDING_PATH_ENTRY_REPEATED,
                                    [ENTRY_TOO_LATE] = FINDING_PATH_ENTRIES_MISORDERED};
    EACH (const PathFault, fault, find_path_faults(judge->survey)) {
        bool is_users = str_equal(fault->key, USER_VARIABLES);
        // A missing entry shows in what is not found.
        if (fault->fault != ENTRY_MISSING) {
            report(judge->findings, ids[fault->fault], "path", fault->folder, "whose",
                   is_users ? _("user's") : _("machine's"), "scope", is_users ? "--user" : "--machine", NULL);
        }
    }
    List current = machine_search_path(machine, "PATH");
    EACH (const char, folder, stored_path(machine)) {
        if (!findings_have(judge->findings, CODE_STALE_PROCESS_ENVIRONMENT) && !path_in(current, folder) &&
            machine_find(machine, folder, NVIDIA_FILES).count) {
            report(judge->findings, FINDING_TERMINAL_IS_OLD, "path", folder, NULL);
        }
    }
}

static bool loads_from_toolkit(const Judge *judge) {
    EACH (const Load, load, judge->run->process->loads) {
        if (load->path && family_is_nvidia(library_family(judge->ctx, load_name(load))) &&
            toolkit_holding(judge->machine, judge->survey->toolkits, load->path)) {
            return true;
        }
    }
    return false;
}

static void judge_cuda_variable(Judge *judge, const char *variable) {
    Context *ctx = judge->ctx;
    Machine *machine = judge->machine;
    const char *root = list_at(machine_search_path(machine, variable), 0);
    const char *nvcc = program_on_path(machine, "nvcc");
    const Toolkit *named = toolkit_at(machine, root);
    const Toolkit *first =
        nvcc ? toolkit_at(machine, path_parent(ctx, path_parent(ctx, machine_real_path(machine, nvcc)))) : NULL;
    EACH (const char, folder, first || !named ? (List){0} : machine_search_path(machine, "PATH")) {
        if (!first) {
            first = toolkit_holding(machine, judge->survey->toolkits, folder);
        }
    }
    Finding *finding = NULL;
    if (root && !named) {
        finding = report(judge->findings, FINDING_CUDA_PATH_DEAD, "name", variable, "path", root, NULL);
    } else if (named && first &&
               !path_equal(machine_real_path(machine, named->root), machine_real_path(machine, first->root))) {
        finding = report(judge->findings, FINDING_CUDA_PATH_MISMATCH, "name", variable, "path", named->root, "version",
                         version_text(ctx, version_cut(named->version, 2)), "other", first->root, "other_version",
                         version_text(ctx, version_cut(first->version, 2)), "what", nvcc ? "nvcc" : "toolkit", NULL);
    }
    // A framework that brings its own CUDA does not care.
    if (finding && judge->survey->frameworks.count && !loads_from_toolkit(judge) &&
        !findings_have_error(judge->findings)) {
        finding->severity = SEVERITY_NOTE;
    }
}

// Only where no library has shown what the target needs.
static void judge_reach(Judge *judge) {
    Context *ctx = judge->ctx;
    List path = machine_search_path(judge->machine, "PATH");
    const Python *python = judge->survey->target->python;
    const char *conda_folder = python ? path_join(ctx, python->prefix, "Library/bin/x64") : NULL;
    if (machine_find(judge->machine, conda_folder, "cu*.dll|nv*.dll").count &&
        !path_in(judge->run->process->search_path, conda_folder)) {
        report(judge->findings, FINDING_CUDA13_FOLDER_UNUSED, "path", conda_folder, "prepend",
               prepend_command(judge, conda_folder), NULL);
    }
    const Toolkit *unreached = NULL;
    EACH (const Toolkit, toolkit, judge->survey->toolkits) {
        const char *bin = path_join(ctx, toolkit->root, "bin");
        const char *folder = judge->system == SYSTEM_WINDOWS ? toolkit->library_folder : bin;
        if (path_in(path, folder) || (judge->system == SYSTEM_LINUX && program_on_path(judge->machine, "nvcc"))) {
            return;
        }
        if (path_in(path, bin)) {
            report(judge->findings, FINDING_CUDA13_FOLDER_UNUSED, "path", folder, "prepend",
                   prepend_command(judge, folder), NULL);
            return;
        }
        unreached = toolkit;
    }
    if (!unreached) {
        return;
    }
    const char *folder =
        judge->system == SYSTEM_WINDOWS ? unreached->library_folder : path_join(ctx, unreached->root, "bin");
    const char *command = judge->system == SYSTEM_WINDOWS
                              ? prepend_command(judge, folder)
                              : str_format(ctx, "export PATH=%s:\"$PATH\"", shell_quote(ctx, SYSTEM_LINUX, folder));
    report(judge->findings, FINDING_TOOLKIT_UNUSED, "version", version_text(ctx, version_cut(unreached->version, 2)),
           "path", folder, "prepend", command, NULL);
}

void judge_toolkits(Judge *judge) {
    judge_cuda_variable(judge, "CUDA_PATH");
    if (judge->system == SYSTEM_LINUX) {
        judge_cuda_variable(judge, "CUDA_HOME");
    }

    bool is_explained = findings_have(judge->findings, CODE_TOOLKIT_NOT_ON_PATH) ||
                        findings_have(judge->findings, CODE_STALE_PROCESS_ENVIRONMENT) ||
                        findings_have(judge->findings, CODE_CUDA13_LAYOUT);
    if (judge->run->assumed && !is_explained) {
        judge_reach(judge);
    }
}
