// What is wrong with the copies of cuDNN on a computer, even those that the target does not load.
#include "diagnose/rules.h"

static void judge_links(Judge *judge, const Copy *copy) {
    EACH (const char, path, copy->paths) {
        const char *longer = str_format(judge->ctx, "%s.#*", path_name(path));
        if (!machine_link_target(judge->machine, path) && machine_find(judge->machine, copy->folder, longer).count) {
            report(judge->findings, "symlinks-flattened", "path", path, "folder", copy->folder, NULL);
            return;
        }
    }
}

static const char *linker_input_near(const Judge *judge, const Copy *copy) {
    Context *ctx = judge->ctx;
    if (judge->system == SYSTEM_LINUX) {
        return list_at(machine_find(judge->machine, copy->folder, "libcudnn.so"), 0);
    }
    const char *root = copy->folder;
    const char *variant = "lib";
    for (int up = 0; up < 3 && !str_match(path_name(root), "bin"); up++, root = path_parent(ctx, root)) {
        if (str_match(path_name(root), "##.#")) {
            variant = str_format(ctx, "lib/%s", path_name(root));
        }
    }
    List found = machine_find(judge->machine, path_parent(ctx, root), str_format(ctx, "%s/x64/cudnn.lib", variant));
    list_add_all(ctx, &found,
                 machine_find(judge->machine, path_parent(ctx, root), str_format(ctx, "%s/cudnn.lib", variant)));
    return list_at(found, 0);
}

static const char *header_elsewhere(const Judge *judge) {
    Machine *machine = judge->machine;
    List folders = list_of(judge->ctx, judge->system == SYSTEM_LINUX ? "/usr/include" : NULL);
    EACH (const char, variable, str_split(judge->ctx, "CUDNN_INCLUDE_DIR CPATH C_INCLUDE_PATH INCLUDE", " ")) {
        list_add_all(judge->ctx, &folders, machine_search_path(machine, variable));
    }
    EACH (const char, folder, folders) {
        if (machine_is_file(machine, path_join(judge->ctx, folder, "cudnn.h"))) {
            return path_join(judge->ctx, folder, "cudnn.h");
        }
    }
    return NULL;
}

// Build systems look in the toolkit, or in one plain prefix.
static void judge_build_layout(Judge *judge, const Copy *copy) {
    Context *ctx = judge->ctx;
    bool in_toolkit = toolkit_holding(judge->machine, judge->survey->toolkits, copy->folder) != NULL;
    if (copy->missing.count || !(in_toolkit || str_match(copy->folder, "*\\bin\\##.#|*\\bin\\##.#\\x64"))) {
        return;
    }
    Version declared = {0};
    const char *beside = header_beside(judge->machine, copy->folder, &declared);
    const char *header = str_or(beside, header_elsewhere(judge));
    const char *library = linker_input_near(judge, copy);
    if (in_toolkit && beside && (library || declared.part[0] != copy->major)) {
        return;
    }
    if (header && library) {
        report(judge->findings, "build-cannot-find-cudnn", "path", library, "other", header, "include",
               path_parent(ctx, header), NULL);
    } else if (in_toolkit) {
        report(judge->findings, "build-files-missing", "path", copy->folder, "missing",
               header ? "import library or link" : "cudnn.h", NULL);
    }
}

// With nothing that asks for cuDNN, it is still worth saying that a plain load would get none.
static void judge_unasked(Judge *judge) {
    Context *ctx = judge->ctx;
    const Copy *newest = NULL;
    EACH (const Copy, copy, judge->survey->copies) {
        if ((!copy->missing.count || copy->parts.count > 1) && (!newest || copy->major > newest->major)) {
            newest = copy;
        }
    }
    if (!newest) {
        report(judge->findings, "no-cudnn-anywhere", NULL);
        return;
    }
    const Prediction *plain = predict_plain_load(judge->survey, newest->major);
    Findings unreached = judge_cudnn(judge->survey, plain, list_last(plain->sets), NULL);
    EACH (Finding, finding, unreached.items) {
        if (finding->severity == SEVERITY_ERROR) {
            finding->severity = SEVERITY_WARNING;
        }
        list_add(ctx, &judge->findings->items, finding);
    }
}

void judge_copies(Judge *judge) {
    Machine *machine = judge->machine;
    if (judge->run->assumed && !judge->run->sets.count && !judge->survey->frameworks.count) {
        judge_unasked(judge);
    }
    EACH (const Copy, copy, judge->survey->copies) {
        if (path_is_inside(copy->folder, machine->windows_folder)) {
            report(judge->findings, "cudnn-in-system32", "path", copy->folder, "version",
                   version_text(judge->ctx, copy->version), NULL);
        }
        if (judge->system == SYSTEM_LINUX) {
            judge_links(judge, copy);
        }
        if (!judge->survey->frameworks.count) {
            judge_build_layout(judge, copy);
        }
        if (str_match(copy->folder, "*\\bin\\bin") &&
            !findings_have(judge->findings, "path-points-at-wrong-directory")) {
            report(judge->findings, "stray-nested-folder", "path", copy->folder, "other",
                   path_parent(judge->ctx, copy->folder), NULL);
        }
    }
}
