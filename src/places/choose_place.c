#include "places/choose_place.h"

#include "core/catalog/releases.h"

bool find_places(Operation *op, Machine *machine, List *targets) {
    Context *ctx = op->ctx;
    const char *toolkit = option(op, "toolkit");
    const char *path = option(op, "for");
    if ((path != NULL) + (toolkit != NULL) + (option(op, "user") != NULL) + (option(op, "machine") != NULL) > 1) {
        return fail(ctx, ERR_USAGE, _("give one of them"),
                    _("--for, --toolkit, --user and --machine are different places"));
    }
    if ((path && !*path) || (toolkit && !*toolkit)) {
        return fail(ctx, ERR_USAGE, _("check the variable that you put there"), _("the place is empty"));
    }
    if (path) {
        *targets = list_of(ctx, target_find(machine, path, typed_path(op, path)));
    }
    EACH (const Toolkit, found, toolkit ? toolkits_meant(machine, toolkit, typed_path(op, toolkit)) : (List){0}) {
        list_add(ctx, targets, target_of_toolkit(ctx, found));
    }
    return !ctx->error.code;
}

static const char *place_label(Context *ctx, const Target *target) {
    return str_format(ctx, _("%s at %s"), target_label(ctx, target), target->path);
}

static bool suits(Context *ctx, const Target *target, BuildId build) {
    return platform_equal(target->platform, build.platform) &&
           (!target->toolkit ||
            release_fit(ctx, build.cudnn, build.cuda, version_cut(target->toolkit->version, 2)) != FIT_NO);
}

static int ask_among(Operation *op, const char *text, List labels) {
    json_t *question = new_question(op, text);
    put(question, "choices", json_texts(labels));
    return option(op, "yes") ? -1 : ask_user(op, question);
}

const Target *choose_place(Operation *op, List targets, List builds) {
    Context *ctx = op->ctx;
    if (targets.count < 2) {
        return list_at(targets, 0);
    }
    List fitting = {0};
    List labels = {0};
    EACH (const Target, target, targets) {
        bool fits = false;
        EACH (const BuildId, build, builds) {
            fits |= suits(ctx, target, *build);
        }
        list_add(ctx, &fitting, fits ? target : NULL);
        list_add(ctx, &labels, fits ? place_label(ctx, target) : NULL);
    }
    // When none fits, planning for the newest says why.
    if (fitting.count < 2) {
        return list_last(fitting.count ? fitting : targets);
    }
    const Target *chosen = list_at(fitting, (size_t)ask_among(op, _("Which toolkit?"), labels));
    if (!chosen) {
        fail(ctx, ERR_SEVERAL_TOOLKITS, _("choose one with --toolkit VERSION or --toolkit FOLDER"),
             _("several toolkits suit this cuDNN: %s"), str_join(ctx, labels, "; "));
    }
    return chosen;
}

const Target *suggest_place(Operation *op, Machine *machine, const Release *release) {
    Context *ctx = op->ctx;
    if (!can_ask(op) || option(op, "yes") || option(op, "dry-run") || option(op, "user") || option(op, "machine")) {
        return NULL;
    }
    // The narrowest place first: one environment cannot break another.
    const Target *current = target_find(machine, NULL, NULL);
    bool environment = current->python && current->python->kind != PYTHON_SYSTEM &&
                       !framework_bundling(machine, survey_frameworks(machine, current), release->build.cudnn.part[0]);
    List places = list_of(ctx, environment && suits(ctx, current, release->build) ? current : NULL);
    List toolkits = survey_toolkits(machine);
    for (size_t i = toolkits.count; i-- > 0;) {
        const Target *target = target_of_toolkit(ctx, list_at(toolkits, i));
        list_add(ctx, &places, suits(ctx, target, release->build) ? target : NULL);
    }
    List labels = {0};
    EACH (const Target, place, places) {
        list_add(ctx, &labels,
                 str_format(ctx, "%s%s", place_label(ctx, place), labels.count ? "" : _(" (recommended)")));
    }
    list_add(ctx, &labels, _("nowhere yet: only store it"));
    return places.count
               ? list_at(places,
                         (size_t)ask_among(op, str_format(ctx, _("Where should %s go?"), release_label(ctx, release)),
                                           labels))
               : NULL;
}

// The usual target's framework, if all of those that use a GPU there have a whole cuDNN of their own.
static const Framework *self_sufficient_framework(Machine *machine) {
    const Framework *found = NULL;
    EACH (const Framework, framework, survey_frameworks(machine, target_find(machine, NULL, NULL))) {
        const Copy *own = copy_in(machine, framework->own_cudnn, framework->cudnn.part[0]);
        if (framework->build == BUILD_GPU && (!own || own->missing.count)) {
            return NULL;
        }
        found = own ? framework : found;
    }
    return found;
}

bool confirm_cudnn_is_wanted(Operation *op, Machine *machine) {
    bool may_be_lost = can_ask(op) && !option(op, "for") && !option(op, "yes") && !option(op, "dry-run");
    const Framework *framework = may_be_lost ? self_sufficient_framework(machine) : NULL;
    if (!framework) {
        return true;
    }
    json_t *question = new_question(op, _("Install one all the same, for other programs?"));
    const char *note = str_format(op->ctx, _("%s has its own cuDNN, in \"%s\", and would not load another"),
                                  framework_label(op->ctx, framework), framework->own_cudnn);
    put(question, "notes", json_texts(list_of(op->ctx, note)));
    return confirm(op, question, (Error){0});
}
