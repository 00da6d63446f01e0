#include "ops/changing.h"
#include "ops/describe.h"
#include "ops/verifying.h"

static const Target *stored_target(Operation *op, Verification *verification) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    List releases = home ? find_releases(op, home->store, option(op, "with")) : (List){0};
    const Release *release = releases.count ? choose_release(op, releases, NULL) : NULL;
    if (!release) {
        return NULL;
    }
    verification->major = release->cudnn.part[0];
    verification->stored_release = release;
    return target_of_stored(ctx, release_library_folder(ctx, release), release->platform);
}

static const Target *toolkit_target(Operation *op, Machine *machine) {
    List places = {0};
    if (!find_places(op, machine, &places)) {
        return NULL;
    }
    if (places.count == 1) {
        return list_at(places, 0);
    }
    fail(op->ctx, "several-toolkits", "choose one with --toolkit VERSION or --toolkit FOLDER",
         "%zu toolkits match \"%s\"", places.count, option(op, "toolkit"));
    return NULL;
}

static bool verify(Operation *op) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    const char *path = list_at(option_values(op, "argument"), 0);
    Verification verification = {.last_layer = LAYER_FILES};
    const char *up_to = str_or(option(op, "up-to"), "load");
    while (verification.last_layer < LAYER_COUNT && !str_equal_fold(layer_names[verification.last_layer], up_to)) {
        verification.last_layer++;
    }
    if (verification.last_layer == LAYER_COUNT) {
        return fail(ctx, "usage", "the layers are files, load, compute, train and framework",
                    "there is no layer \"%s\"", up_to);
    }
    if ((path != NULL) + (option(op, "toolkit") != NULL) + (option(op, "with") != NULL) > 1) {
        return fail(ctx, "usage", "give one of them", "TARGET, --toolkit and --with each say what to verify");
    }
    const Target *target;
    if (option(op, "with")) {
        target = stored_target(op, &verification);
    } else {
        target = option(op, "toolkit") ? toolkit_target(op, machine) : target_find(machine, path, typed_path(op, path));
    }
    if (!target) {
        return false;
    }
    put(op->result, "target", describe_target(ctx, target));
    raise_status(op, verify_target(op, machine, target, &verification));
    return true;
}

cudnnctl_result *cudnnctl_verify(const cudnnctl_request *request) {
    return operation_run(request, verify);
}
