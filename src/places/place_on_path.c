#include "places/place_on_path.h"

#include "core/os/folders.h"
#include "core/os/registry.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/rules/diagnose.h"
#include "diagnosis/survey/stored_path.h"
#include "journal/records/describe.h"
#include "journal/records/trust.h"
#include "places/apply.h"
#include "places/elevation.h"
#include "places/plan/search_path.h"

// Windows puts the machine's entries before the user's.
static const char *outranking_entry(Machine *machine, const Release *release) {
    Context *ctx = machine->ctx;
    const char *pattern = release->build.is_cuda
                              ? "nvcc.exe|cudart64_*.dll"
                              : part_file_name(ctx, SYSTEM_WINDOWS, FRONT_PART, release->build.cudnn.part[0]);
    EACH (const char, folder, stored_folders(machine, MACHINE_VARIABLES)) {
        if (machine_find(machine, folder, pattern).count) {
            return path_is_inside(folder, release->folder) ? NULL : folder;
        }
    }
    return NULL;
}

static Findings judge_default_target(Machine *machine) {
    const Survey *survey = survey_take(machine, target_find(machine, NULL, NULL), false);
    return survey->frameworks.count ? diagnose(survey).findings : (Findings){0};
}

static List warnings_about(Operation *op, const Release *release, bool machine_wide) {
    Context *ctx = op->ctx;
    Machine *now = operation_machine(op);
    Machine *then = operation_machine(op);
    System system = now->platform.system;
    const char *winner = machine_wide ? NULL : outranking_entry(now, release);
    List warnings =
        list_of(ctx, winner ? str_format(ctx,
                                         _("this will not take effect: %s is on the machine's PATH, which outranks the "
                                           "user's; use --machine, --for TARGET, or cudnnctl run"),
                                         winner)
                            : NULL);
    List folders = machine_wide ? (List){0} : stored_folders(now, MACHINE_VARIABLES);
    list_add(ctx, &folders, release_present_library_folder(ctx, release));
    // ld.so.cache comes after LD_LIBRARY_PATH, and after a framework's own search path, so it hides nothing of theirs.
    if (machine_wide && system == SYSTEM_LINUX) {
        return warnings;
    }
    list_add(ctx, &folders, machine_variable(now, library_variable(system)));
    machine_assume_variable(then, library_variable(system), str_join(ctx, folders, entry_separator(system)));
    Findings before = judge_default_target(now);
    EACH (const Finding, finding, judge_default_target(then).items) {
        if (finding->severity == SEVERITY_ERROR && !findings_have_error(&before)) {
            list_add(ctx, &warnings,
                     str_format(ctx, _("this would break a framework that works now: %s"),
                                str_replace(ctx, finding->message, release_present_library_folder(ctx, release),
                                            release_library_folder(ctx, release))));
        }
    }
    return warnings;
}

// Nothing machine-wide may lead into a folder that an ordinary user can write.
static const Release *copy_for_machine(Operation *op, const Home *home, const Release *release) {
    if (release->kind == RELEASE_TOOLKIT || path_is_inside(release->folder, home->store)) {
        return release;
    }
    const char *scratch = make_scratch_folder(op->ctx, option(op, "dry-run") ? os_temp_folder(op->ctx) : home->staging);
    Draft draft = draft_of_release(release);
    return scratch ? store_stage(op->ctx, home->store, &draft, scratch) : NULL;
}

static bool place_by_administrator(Operation *op, const Home *home, const Release *release,
                                   const char *storing_command) {
    Context *ctx = op->ctx;
    List arguments = str_split(ctx, str_format(ctx, "use %s --machine", release->id), " ");
    list_add_all(ctx, &arguments, from_store_arguments(ctx, home, release));
    Plan storing = {.ctx = ctx,
                    .change.summary = RECORDED(str_format(ctx, _("stored %s"), release_label(ctx, release)))};
    if (!offer_elevation(op, os_windows_folder(ctx) ? MACHINE_VARIABLES : "/etc/ld.so.conf.d", arguments,
                         release->staged ? storing_command : NULL, _("or use --user, which needs no such rights")) ||
        !plan_storing(&storing, release) || !carry_out(op, home, &storing, true) || !run_elevated(op, arguments)) {
        return false;
    }
    const Change *made = list_last(journal_outlines(ctx, &machine_home(ctx)->journal));
    put_text(op->result, "change", made ? made->id : NULL);
    put(op->result, "steps", describe_steps(made ? journal_read_steps(ctx, made)->steps : (List){0}, FORWARDS));
    return true;
}

bool place_on_search_path(Operation *op, const Home *home, const Release *release, const char *storing_command) {
    Context *ctx = op->ctx;
    bool machine_wide = option(op, "machine") != NULL;
    List warnings = warnings_about(op, release, machine_wide);
    EACH (const char, warning, warnings) {
        json_array_append_new(put_array(op->result, "warnings"), json_text(warning));
    }
    json_t *question = new_question(op, _("Go ahead all the same?"));
    put(question, "notes", json_texts(warnings));
    if (warnings.count && !option(op, "dry-run") &&
        !confirm(op, question,
                 (Error){ERR_NEEDS_CONFIRMATION, list_at(warnings, 0), _("add --yes to do it all the same")})) {
        return false;
    }
    add_note(op, machine_wide && !os_windows_folder(ctx)
                     ? _("programs that are running keep the libraries that they have")
                     : _("open terminals and IDEs keep the old search path; start them again"));
    if (machine_wide && !home->machine_wide) {
        return place_by_administrator(op, home, release, storing_command);
    }
    release = machine_wide ? copy_for_machine(op, home, release) : release;
    Plan plan = {.ctx = ctx};
    plan.change.summary =
        RECORDED(release ? str_format(ctx, _("put %s on the %s search path"), release_label(ctx, release),
                                      machine_wide ? _("machine's") : _("user's"))
                         : NULL);
    return release && (!machine_wide || check_guarded(ctx, release_library_folder(ctx, release))) &&
           plan_storing(&plan, release) &&
           plan_search_path(&plan, operation_machine(op), release, home->store, machine_wide) &&
           carry_out(op, home, &plan, warnings.count > 0);
}
