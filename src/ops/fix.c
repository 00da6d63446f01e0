#include "change/change.h"
#include "diagnose/path_faults.h"
#include "ops/fixing.h"
#include "os/access.h"
#include "os/folders.h"
#include "os/registry.h"
#include "workflow/changing.h"
#include "workflow/describe.h"
#include "workflow/examining.h"
#include "workflow/verifying.h"

typedef struct {
    const Survey *survey;
    Diagnosis diagnosis;
    size_t errors;
    bool loads; // nothing in verify's first two layers failed
    Operation verified;
} Health;

// A new look at the target, as it will be started.
static Health examine(Fix *fix, bool on_search_path) {
    Context *ctx = fix->op->ctx;
    const Survey *earlier = fix->repairs.survey;
    Machine *machine = operation_machine(fix->op);
    Target *target = NEW(ctx, Target);
    *target = *earlier->target;
    target->python = target->python ? python_at(machine, str_or(target->python->interpreter, target->folder)) : NULL;
    target->first_folder = on_search_path ? target->folder : target->first_folder;
    Survey *survey = survey_take(machine, target, false);
    survey->driver = earlier->driver;
    Health health = {survey, diagnose(survey), 0, true, operation_aside(fix->op)};
    EACH (const Finding, finding, health.diagnosis.findings.items) {
        health.errors += finding->severity == SEVERITY_ERROR;
    }
    if (((const Prediction *)list_at(health.diagnosis.runs, 0))->sets.count && !fix->home->machine_wide) {
        health.loads = verify_target(&health.verified, machine, target, &(Verification){.last_layer = LAYER_LOAD}) !=
                       CUDNNCTL_PROBLEM;
    }
    return health;
}

static bool works(const Diagnosis *diagnosis, const char *label) {
    const Prediction *run = list_at(diagnosis->runs, 0);
    EACH (const Load, load, run->process->loads) {
        const Framework *framework = load_framework(run, load);
        if (framework && str_equal(framework->label, label) && load_matters(load) && load->outcome != LOAD_DONE &&
            !load->delayed) {
            return false;
        }
    }
    return true;
}

// NULL when it is not.
static const char *how_it_is_worse(Context *ctx, const Health *before, const Health *after) {
    EACH (const Framework, framework, before->survey->frameworks) {
        if (works(&before->diagnosis, framework->label) && !works(&after->diagnosis, framework->label)) {
            return str_format(ctx, "%s would no longer load", framework_label(ctx, framework));
        }
    }
    if (after->errors > before->errors) {
        return ((const Finding *)list_at(after->diagnosis.findings.items, 0))->message;
    }
    if (!after->loads && (before->loads || !after->errors)) {
        return str_or(get_text(json_array_get(json_object_get(after->verified.result, "findings"), 0), "message"),
                      "cuDNN does not load");
    }
    return NULL;
}

// What is left for the user: with `planned`, what the repairs will not touch.
static void put_remaining(Fix *fix, const Diagnosis *diagnosis, bool planned) {
    Context *ctx = fix->op->ctx;
    List remaining = {0};
    EACH (Finding, finding, diagnosis->findings.items) {
        bool is_ours = finding->repair == REPAIR_TARGET;
        if (is_ours && fix->repairs.obstacles.count) {
            finding->fix = str_join(ctx, fix->repairs.obstacles, "; and ");
        } else if (is_ours && !planned) {
            finding->fix = "cudnnctl cannot repair this by itself; `cudnnctl why LIBRARY` shows the search, and "
                           "`cudnnctl install VERSION --for TARGET` places a whole set";
        }
        list_add(ctx, &remaining, planned && is_ours && !fix->repairs.obstacles.count ? NULL : finding);
    }
    put(fix->op->result, "findings", describe_findings(remaining));
    raise_status(fix->op, findings_have_error(&(Findings){.items = remaining}) ? CUDNNCTL_PROBLEM : CUDNNCTL_FINE);
}

// One environment comes before the whole computer, so entries are added and moved only where no framework is at stake.
static void choose_path_faults(Fix *fix) {
    Operation *op = fix->op;
    const Survey *survey = fix->repairs.survey;
    bool asked_for = option(op, "user") || option(op, "machine");
    EACH (const PathFault, fault, asked_for || !survey->target->named_as ? find_path_faults(survey) : (List){0}) {
        bool is_users = str_equal(fault->key, USER_VARIABLES);
        if (asked_for ? !option(op, is_users ? "user" : "machine")
                      : fault->fault >= ENTRY_TOO_LATE && survey->frameworks.count) {
            continue;
        }
        if (is_users || os_registry_can_write(op->ctx, MACHINE_VARIABLES "\\Path")) {
            list_add(op->ctx, &fix->repairs.path_faults, fault);
        } else {
            add_note(op, "the machine's PATH needs repair too; in a terminal that was started as administrator, run: "
                         "cudnnctl fix --machine");
        }
    }
}

static bool confirm_repairs(Fix *fix, const Plan *plan) {
    Operation *op = fix->op;
    List notes = {0};
    EACH (const char, sentence, get_texts(op->ctx, op->result, "repairs")) {
        list_add(op->ctx, &notes, str_format(op->ctx, "- %s", sentence));
    }
    EACH (const Offer, offer, fix_offers(fix)) {
        list_add(op->ctx, &notes,
                 str_format(op->ctx, "  download %s (%s)", offer->name,
                            offer->size ? str_size(op->ctx, offer->size) : "size unknown"));
    }
    json_t *question = new_question(op, "Go ahead? `cudnnctl undo` can take it back.");
    put(question, "steps", describe_steps(plan->change.steps, false));
    put(question, "notes", json_texts(notes));
    return confirm(op, question,
                   (Error){"needs-confirmation", "there are repairs to make, and no terminal to ask on",
                           "add --yes; --dry-run shows the plan"});
}

static bool apply_and_verify(Fix *fix, Plan *plan) {
    Operation *op = fix->op;
    Context *ctx = op->ctx;
    Health before = examine(fix, plan->needs_search_path);
    if (!carry_out(op, fix->home, plan, true)) {
        return false;
    }
    Health after = examine(fix, plan->needs_search_path);
    const char *worse = how_it_is_worse(ctx, &before, &after);
    if (worse) {
        if (!change_undo(ctx, &plan->change, (List){0})) {
            return false;
        }
        put_flag(op->result, "changed", false);
        put_flag(op->result, "rolled_back", true);
        return fail(ctx, "rolled-back", "`cudnnctl doctor --markdown` makes a report to ask for help with",
                    "the repair did not help, and was taken back: %s", worse);
    }
    json_object_update(op->result, after.verified.result);
    if (fix->repairs.path_faults.count) {
        add_note(op, "open terminals and IDEs keep the old PATH; start them again");
    }
    put_remaining(fix, &after.diagnosis, false);
    return true;
}

// Known before anything is downloaded.
static bool check_rights(Context *ctx, const Target *target) {
    const char *folder = target->python ? existing_ancestor(ctx, target->python->site) : target->folder;
    return !folder || os_can_write(ctx, folder) ||
           fail(ctx, "no-permission",
                "run this as an administrator; or with no such rights, use a venv or a copy of the program in a folder "
                "of your own",
                "no permission to write to \"%s\"", folder);
}

static bool repair(Fix *fix) {
    Operation *op = fix->op;
    Context *ctx = op->ctx;
    const Target *target = fix->repairs.survey->target;
    List offers = fix_offers(fix);
    Plan plan = {.ctx = ctx};
    plan.change.summary = str_format(ctx, "repaired %s%s%s", target_label(ctx, target), target->path ? " at " : "",
                                     str_or(target->path, ""));
    put_array(op->result, "steps");
    put_array(op->result, "downloads");
    EACH (const Offer, offer, offers) {
        put_download(op, fix->network, offer);
    }
    if (!offers.count && !repairs_plan(&plan, &fix->repairs)) {
        return false;
    }
    bool has_work = offers.count || plan.change.steps.count;
    put(op->result, "repairs", json_texts(has_work ? repairs_describe(&fix->repairs) : (List){0}));
    if (!has_work || option(op, "dry-run")) {
        put_remaining(fix, &fix->diagnosis, has_work);
        return carry_out(op, fix->home, &plan, true);
    }
    if ((offers.count && !check_rights(ctx, target)) || !confirm_repairs(fix, &plan) ||
        (offers.count && !(fix_download(fix) && repairs_plan(&plan, &fix->repairs)))) {
        return false;
    }
    if (!plan.change.steps.count) {
        put_remaining(fix, &fix->diagnosis, false);
    }
    return !plan.change.steps.count || apply_and_verify(fix, &plan);
}

static bool find_and_repair(Fix *fix, const Survey *survey) {
    bool only_path = option(fix->op, "user") || option(fix->op, "machine");
    fix->cudnn_offers = fix->cuda_orders = (List){0};
    fix->diagnosis = diagnose(survey);
    fix->repairs = only_path ? (Repairs){.survey = survey} : repairs_find(survey, &fix->diagnosis, fix->stored);
    choose_path_faults(fix);
    return (only_path || fix_find_downloads(fix)) && repair(fix);
}

// A source may offer a file and then not deliver it. The other source's files make another plan.
static bool repair_from_other_source(Fix *fix, const Survey *survey) {
    Context *ctx = fix->op->ctx;
    bool tried_first = false;
    EACH (const Offer, offer, fix_offers(fix)) {
        tried_first |= offer_is_wheel(offer) == (fix->suppliers.order[0] == FROM_INDEX);
    }
    if (!str_match(ctx->error.code, "download-*") || !fix->has_started_downloading || fix->suppliers.count < 2 ||
        !tried_first) {
        return false;
    }
    Error first = ctx_take_error(ctx);
    fix->suppliers = (Suppliers){{fix->suppliers.order[1]}, 1};
    json_object_del(fix->op->result, "downloads");
    bool repaired = find_and_repair(fix, survey);
    if (str_match(ctx->error.code, "download-*") || (repaired && !get_flag(fix->op->result, "changed"))) {
        ctx->error = first;
        return false;
    }
    add_note(fix->op, str_format(ctx, "the other source was tried, after this: %s", first.message));
    return repaired;
}

static bool fix_target(Operation *op) {
    Fix fix = {.op = op, .home = operation_home(op)};
    const Survey *survey =
        fix.home && open_home(op, fix.home) ? open_survey(op, list_at(option_values(op, "argument"), 0), true) : NULL;
    if (!survey) {
        return false;
    }
    put(op->result, "target", describe_target(op->ctx, survey->target));
    fix.network = operation_network(op, fix.home, survey->target);
    fix.stored = store_releases(op->ctx, fix.home->store);
    // Wheels hold only what is needed to run, and are the smaller for it.
    return read_suppliers(op, fix.network, survey->target->python ? FROM_INDEX : FROM_NVIDIA, &fix.suppliers) &&
           (find_and_repair(&fix, survey) || repair_from_other_source(&fix, survey));
}

cudnnctl_result *cudnnctl_fix(const cudnnctl_request *request) {
    return operation_run(request, "fix", fix_target);
}
