// The run-time libraries beside a program.
#include "places/plan/placements.h"

// Whether the program's own search path, or LD_LIBRARY_PATH, has its folder.
static bool searches_own_folder(Machine *machine, const char *file, const char *folder) {
    Context *ctx = machine->ctx;
    const Binary *binary = machine_binary(machine, file);
    const char *run_path = str_or(binary->runpath, str_or(binary->rpath, ""));
    List folders = machine_search_path(machine, "LD_LIBRARY_PATH");
    run_path = str_replace(ctx, str_replace(ctx, run_path, "${ORIGIN}", folder), "$ORIGIN", folder);
    list_add_all(ctx, &folders, machine_split_path(machine, str_or(run_path, NULL)));
    return path_in(folders, folder);
}

void note_program_search(Plan *plan, const Survey *survey, bool a_load_misses_it) {
    Context *ctx = plan->ctx;
    const Target *target = survey->target;
    const char *file = target->kind == TARGET_LIBRARY ? target->path : list_at(target->programs, 0);
    if (!file) {
        list_add(ctx, &plan->notes, _("no program was found in that folder"));
    }
    if (target->platform.system == SYSTEM_LINUX &&
        (a_load_misses_it || !searches_own_folder(survey->machine, file, target->folder))) {
        plan->needs_search_path = true;
        list_add(ctx, &plan->notes,
                 str_format(ctx,
                            _("Linux does not look beside a program, so start it with: "
                              "LD_LIBRARY_PATH=%s\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\" %s"),
                            shell_quote(ctx, SYSTEM_LINUX, target->folder),
                            target->programs.count ? shell_quote(ctx, SYSTEM_LINUX, file) : "PROGRAM"));
    }
}

bool plan_program(Plan *plan, const Survey *survey, const Release *release) {
    plan_mark_placed(plan, PLACE_PROGRAM, survey->target, release_files(release), survey->target->folder);
    note_program_search(plan, survey, false);
    return plan_exclusive(plan, release_files(release), ROLE_LIBRARY, survey->target->folder, false);
}
