#include "repair/fix.h"

#include "core/os/access.h"
#include "core/os/folders.h"
#include "core/os/registry.h"
#include "diagnosis/report.h"
#include "diagnosis/rules/path_faults.h"
#include "journal/records/describe.h"
#include "journal/steps/change.h"
#include "places/apply.h"
#include "repair/downloads.h"
#include "verify/verify.h"

typedef struct {
    Context *ctx;
    Operation *op;
    const Home *home;
    const Survey *survey;
    Network *network;
    List stored;
    FixOutcome *outcome;

    // Made anew when the other source is tried:
    Diagnosis diagnosis;
    Repairs repairs;
    Downloads downloads;
} Fix;

// Choosing the repairs

static bool is_only_for_path(const Operation *op) {
    return option(op, "user") || option(op, "machine");
}

static bool should_repair_entry(const Fix *fix, const PathFault *fault) {
    if (is_only_for_path(fix->op)) {
        return option(fix->op, fault->owner == PATH_OF_USER ? "user" : "machine") != NULL;
    }
    // One environment comes before the whole computer, so entries are added and moved only where no framework is at
    // stake.
    return fault->fault == ENTRY_DEAD || fault->fault == ENTRY_REPEATED || !fix->survey->frameworks.count;
}

static void choose_path_faults(Fix *fix) {
    if (fix->survey->target->named_as && !is_only_for_path(fix->op)) {
        return;
    }

    EACH (const PathFault, fault, find_path_faults(fix->survey)) {
        if (!should_repair_entry(fix, fault)) {
            continue;
        }
        if (fault->owner == PATH_OF_USER || os_registry_can_write(fix->ctx, MACHINE_VARIABLES "\\Path")) {
            list_add(fix->ctx, &fix->repairs.path_faults, fault);
        } else {
            add_note(fix->op,
                     _("the machine's PATH needs repair too; in a terminal that was started as administrator, run: "
                       "cudnnctl fix --machine"));
        }
    }
}

static Supply choose_repairs(Fix *fix, Suppliers suppliers) {
    fix->diagnosis = diagnose(fix->survey);
    fix->downloads = (Downloads){
        .op = fix->op, .home = fix->home, .network = fix->network, .suppliers = suppliers, .repairs = &fix->repairs};
    if (is_only_for_path(fix->op)) {
        fix->repairs = (Repairs){.survey = fix->survey};
        choose_path_faults(fix);
        return SUPPLY_DONE;
    }

    fix->repairs = repairs_find(fix->survey, &fix->diagnosis, fix->stored);
    choose_path_faults(fix);
    Supply supply = downloads_find_cudnn(&fix->downloads);
    if (supply != SUPPLY_DONE) {
        return supply;
    }

    // Which of CUDA's libraries are needed depends on the build of cuDNN that was found.
    repairs_add_libraries(&fix->repairs, &fix->diagnosis, fix->stored);
    return downloads_find_cuda(&fix->downloads);
}

// What is left for the user: with `planned`, what the repairs will not touch.
static void leave_remaining(Fix *fix, const Diagnosis *diagnosis, bool planned) {
    Findings *remaining = NEW(fix->ctx, Findings);
    EACH (Finding, finding, diagnosis->findings.items) {
        if (finding->repair == REPAIR_TARGET) {
            if (fix->repairs.obstacles.count) {
                finding->fix = str_join(fix->ctx, fix->repairs.obstacles, _("; and "));
            } else if (planned) {
                continue;
            } else {
                finding->fix = _("cudnnctl cannot repair this by itself; `cudnnctl why LIBRARY` shows the search, and "
                                 "`cudnnctl install VERSION --for TARGET` places a whole set");
            }
        }
        list_add(fix->ctx, &remaining->items, finding);
    }
    fix->outcome->remaining = remaining;
}

// Applying them, and judging the effect

typedef struct {
    const Survey *survey;
    Diagnosis diagnosis;
    size_t errors;
    Checks *checks;           // verify's first two layers; NULL when they were not run
    const char *load_failure; // why one of them failed, or NULL
} Health;

// A new look at the target, as it will be started.
static Health examine(const Fix *fix, bool on_search_path) {
    Machine *machine = operation_machine(fix->op);
    Target *target = NEW(fix->ctx, Target);
    *target = *fix->survey->target;
    if (target->python) {
        target->python = python_at(machine, str_or(target->python->interpreter, target->folder));
    }
    if (on_search_path) {
        target->first_folder = target->folder;
    }
    Survey *survey = survey_take(machine, target, false);
    survey->driver = fix->survey->driver;

    Health health = {.survey = survey, .diagnosis = diagnose(survey)};
    EACH (const Finding, finding, health.diagnosis.findings.items) {
        health.errors += finding->severity == SEVERITY_ERROR;
    }
    const Prediction *run = list_at(health.diagnosis.runs, 0);
    if (run->sets.count && !fix->home->machine_wide) {
        health.checks = NEW(fix->ctx, Checks);
        *health.checks = verify_target(machine, target, (Verification){.last_layer = LAYER_LOAD});
        if (checks_grade(health.checks) == GRADE_FAILED) {
            const Finding *first = list_at(health.checks->findings.items, 0);
            health.load_failure = first ? first->message : _("cuDNN does not load");
        }
    }
    return health;
}

// `framework` may be from another survey of the same target.
static bool works(const Health *health, const Framework *framework) {
    const Prediction *run = list_at(health->diagnosis.runs, 0);
    EACH (const Load, load, run->process->loads) {
        const Framework *user = load_framework(run, load);
        if (user && framework_is_same(user, framework) && load_matters(load) && load->outcome != LOAD_DONE &&
            !load->delayed) {
            return false;
        }
    }
    return true;
}

// NULL when it is not.
static const char *how_it_is_worse(Context *ctx, const Health *before, const Health *after) {
    EACH (const Framework, framework, before->survey->frameworks) {
        if (works(before, framework) && !works(after, framework)) {
            return str_format(ctx, _("%s would no longer load"), framework_label(ctx, framework));
        }
    }
    if (after->errors > before->errors) {
        const Finding *first = list_at(after->diagnosis.findings.items, 0);
        return first->message;
    }
    if (!before->load_failure || !after->errors) {
        return after->load_failure;
    }
    return NULL;
}

static bool apply_and_verify(Fix *fix, Plan *plan) {
    Health before = examine(fix, plan->needs_search_path);
    if (!carry_out(fix->op, fix->home, plan, true)) {
        return false;
    }
    fix->outcome->applied = true;

    Health after = examine(fix, plan->needs_search_path);
    const char *worse = how_it_is_worse(fix->ctx, &before, &after);
    if (worse) {
        if (!change_undo(fix->ctx, &plan->change, (List){0}, &fix->op->left_unsettled)) {
            return false;
        }
        fix->outcome->rolled_back = true;
        return fail(fix->ctx, ERR_ROLLED_BACK, _("`cudnnctl doctor --markdown` makes a report to ask for help with"),
                    _("the repair did not help, and was taken back: %s"), worse);
    }

    if (fix->repairs.path_faults.count) {
        add_note(fix->op, _("open terminals and IDEs keep the old PATH; start them again"));
    }
    fix->outcome->checks = after.checks;
    leave_remaining(fix, &after.diagnosis, false);
    return true;
}

// The whole, for one order of sources

// Known before anything is downloaded.
static bool check_rights(Context *ctx, const Target *target) {
    const char *folder = target->python ? existing_ancestor(ctx, target->python->site) : target->folder;
    if (folder && !os_can_write(ctx, folder)) {
        return fail(
            ctx, ERR_NO_PERMISSION,
            _("run this as an administrator; or with no such rights, use a venv or a copy of the program in a folder "
              "of your own"),
            _("no permission to write to \"%s\""), folder);
    }
    return true;
}

static bool confirm_repairs(const Fix *fix, const Plan *plan) {
    Context *ctx = fix->ctx;
    List notes = {0};
    EACH (const char, sentence, fix->outcome->sentences) {
        list_add(ctx, &notes, str_format(ctx, "- %s", sentence));
    }
    EACH (const Offer, offer, downloads_offers(&fix->downloads)) {
        const char *size = offer->size ? str_size(ctx, offer->size) : _("size unknown");
        list_add(ctx, &notes, str_format(ctx, _("  download %s (%s)"), offer->name, size));
    }

    json_t *question = new_question(fix->op, _("Go ahead? `cudnnctl undo` can take it back."));
    put(question, "steps", describe_steps(plan->change.steps, FORWARDS));
    put(question, "notes", json_texts(notes));
    return confirm(fix->op, question,
                   (Error){ERR_NEEDS_CONFIRMATION, _("there are repairs to make, and no terminal to ask on"),
                           _("add --yes; --dry-run shows the plan")});
}

static Plan new_plan(const Fix *fix) {
    const Target *target = fix->survey->target;
    Plan plan = {.ctx = fix->ctx};
    plan.change.summary = RECORDED(str_format(fix->ctx, _("repaired %s%s%s"), target_label(fix->ctx, target),
                                              target->path ? _(" at ") : "", str_or(target->path, "")));
    return plan;
}

// The steps can be known only once the files are here.
static Supply download_and_apply(Fix *fix, Plan *plan) {
    if (!check_rights(fix->ctx, fix->survey->target) || !confirm_repairs(fix, plan)) {
        return SUPPLY_FAILED;
    }
    Supply supply = downloads_fetch(&fix->downloads);
    if (supply != SUPPLY_DONE) {
        return supply;
    }

    if (!repairs_plan(plan, &fix->repairs)) {
        return SUPPLY_FAILED;
    }
    if (!plan->change.steps.count) {
        leave_remaining(fix, &fix->diagnosis, false);
        return SUPPLY_DONE;
    }
    return apply_and_verify(fix, plan) ? SUPPLY_DONE : SUPPLY_FAILED;
}

static Supply repair(Fix *fix, Suppliers suppliers) {
    Operation *op = fix->op;
    Supply supply = choose_repairs(fix, suppliers);
    if (supply != SUPPLY_DONE) {
        return supply;
    }

    List offers = downloads_offers(&fix->downloads);
    put_array(op->result, "steps");
    put(op->result, "downloads", json_array());
    EACH (const Offer, offer, offers) {
        put_download(op, fix->network, offer);
    }

    Plan plan = new_plan(fix);
    if (!offers.count && !repairs_plan(&plan, &fix->repairs)) {
        return SUPPLY_FAILED;
    }
    bool has_work = offers.count || plan.change.steps.count;
    *fix->outcome = (FixOutcome){.is_planned = true};
    if (has_work) {
        fix->outcome->sentences = repairs_describe(&fix->repairs);
    }

    if (!has_work || option(op, "dry-run")) {
        leave_remaining(fix, &fix->diagnosis, has_work);
        return carry_out(op, fix->home, &plan, true) ? SUPPLY_DONE : SUPPLY_FAILED;
    }
    if (offers.count) {
        return download_and_apply(fix, &plan);
    }
    if (!confirm_repairs(fix, &plan)) {
        return SUPPLY_FAILED;
    }
    return apply_and_verify(fix, &plan) ? SUPPLY_DONE : SUPPLY_FAILED;
}

// The second source has been asked already if it made every offer.
static bool has_untried_source(const Downloads *downloads) {
    if (downloads->suppliers.count < 2) {
        return false;
    }
    bool first_is_index = downloads->suppliers.order[0] == FROM_INDEX;
    EACH (const Offer, offer, downloads_offers(downloads)) {
        if (offer_is_wheel(offer) == first_is_index) {
            return true;
        }
    }
    return false;
}

bool fix_target(Operation *op, const Home *home, const Survey *survey, FixOutcome *outcome) {
    Context *ctx = op->ctx;
    *outcome = (FixOutcome){0};
    Fix fix = {.ctx = ctx,
               .op = op,
               .home = home,
               .survey = survey,
               .network = operation_network(op, home, survey->target),
               .stored = store_releases(ctx, home->store),
               .outcome = outcome};

    // Wheels hold only what is needed to run, and are the smaller for it.
    Suppliers suppliers;
    if (!read_suppliers(op, fix.network, survey->target->python ? FROM_INDEX : FROM_NVIDIA, &suppliers)) {
        return false;
    }
    Supply supply = repair(&fix, suppliers);
    if (supply == SUPPLY_DONE || supply == SUPPLY_FAILED) {
        return supply == SUPPLY_DONE;
    }

    // A source may offer a file and then not deliver it. The other source's files make another plan.
    Error setback = fix.downloads.setback;
    if (supply == SUPPLY_NOT_DELIVERED && has_untried_source(&fix.downloads)) {
        supply = repair(&fix, (Suppliers){{suppliers.order[1]}, 1});
        if (supply == SUPPLY_FAILED || outcome->applied) {
            add_note(op, str_format(ctx, _("the other source was tried, after this: %s"), setback.message));
            return supply == SUPPLY_DONE;
        }
    }
    return fail(ctx, setback.code, setback.hint, "%s", setback.message);
}
