#include "diagnosis/survey/cudnn_loads.h"

#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "diagnosis/survey/copies.h"

#include <string.h>

Version cudnn_release_at(Machine *machine, const char *path) {
    Version version = cudnn_file_version(machine, path);
    const Copy *copy = version.count < 3 ? copy_in(machine, path_parent(machine->ctx, path), version.part[0]) : NULL;
    return copy ? copy->version : version;
}

// Where a library names its parts without a version, it tries four spellings, each through the whole search.
static void add_part(Context *ctx, List *actions, Action action, Version release, bool unversioned) {
    const char *stem = str_slice(ctx, action.known_as, (size_t)(strrchr(action.known_as, '.') - action.known_as));
    action.subject = action.known_as;
    for (int count = unversioned ? 3 : -1; count >= 0; count--) {
        if (count > release.count) {
            continue;
        }
        action.subject = count ? str_format(ctx, "%s.%s", stem, version_text(ctx, version_cut(release, count))) : stem;
        add_action(ctx, actions, action);
        action.fallback = true;
    }
    if (!unversioned) {
        add_action(ctx, actions, action);
    }
}

List cudnn_part_actions(Machine *machine, const char *path, Version release, System system) {
    Context *ctx = machine->ctx;
    const char *opener = loaded_part(ctx, path_name(path)).part;
    List rows = release_parts(ctx, release);
    List parts = {0};
    List shipped = {0};
    EACH (const Row, row, rows) {
        list_add(ctx, &shipped, cell(row, "part"));
        list_add(ctx, &parts, str_equal(cell(row, "opened_by"), opener) ? cell(row, "part") : NULL);
    }
    size_t required = parts.count;
    bool unversioned = false;
    EACH (const char, name,
          str_match(opener, FRONT_PART "|graph") ? machine_named_libraries(machine, path) : (List){0}) {
        PartName named = loaded_part(ctx, name);
        if (named.role != ROLE_LIBRARY || version_conflicts(named.version, version_cut(release, 1))) {
            continue;
        }
        unversioned |= !named.version.count;
        if (!str_in(shipped, named.part) && !str_equal(named.part, opener)) {
            str_add_once(ctx, &parts, named.part);
        }
    }
    // The tables know no parts of a new major, so there everything that the file names counts.
    if (rows.count == 1) {
        required = parts.count;
    }
    List actions = {0};
    for (size_t i = 0; i < parts.count; i++) {
        Action action = {.known_as = part_file_name(ctx, system, list_at(parts, i), release.part[0]),
                         .caller = path_name(path),
                         .by = BY_CUDNN,
                         .need = i < required ? NEED_REQUIRED : NEED_OPTIONAL};
        add_part(ctx, &actions, action, release, unversioned);
    }
    return actions;
}

List cudnn_outside_actions(Machine *machine, const char *path, Version release, System system) {
    Context *ctx = machine->ctx;
    const char *part = loaded_part(ctx, path_name(path)).part;
    Action action = {.caller = path_name(path), .by = BY_CUDNN, .need = NEED_SOMETIMES};
    List actions = {0};
    // The other parts name the same libraries, among far more bytes.
    List named = str_match(part, "adv|ops_infer") ? machine_named_libraries(machine, path) : (List){0};
    EACH (const char, name, named) {
        action.subject = str_match(cuda_component(name), "cublas*") && cuda_of_library(ctx, name).count ? name : NULL;
        add_action(ctx, &actions, action);
    }
    action.need = NEED_OPTIONAL;
    action.subject = cuda_library_name(ctx, "nvrtc", cuda_from_library_names(named), system);
    add_action(ctx, &actions, action);
    if (str_match(part, "graph|ops_infer") || release.part[0] < 8) {
        action.subject = driver_library_name(system);
        action.flags = system == SYSTEM_WINDOWS ? SEARCH_SYSTEM32 : 0;
        add_action(ctx, &actions, action);
    }
    // Every release since 8.3 holds this name, but from 8.9.4 only for an error message.
    if (system == SYSTEM_WINDOWS && str_equal(part, "cnn_infer") && release_needs_zlibwapi(ctx, release)) {
        add_action(ctx, &actions, (Action){.subject = "zlibwapi.dll", .caller = action.caller, .by = BY_CUDNN});
    }
    return actions;
}
