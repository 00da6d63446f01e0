#include "verify/children/child.h"

#include "verify/gpu/work.h"

static void *open_library(Context *ctx, const char *name) {
    const char *problem;
    void *library = os_library_open(ctx, name, &problem);
    if (!library) {
        child_say(ctx, "failed", problem);
    }
    return library;
}

static void call(Device *device, const char *name) {
    unsigned (*function)(void) = device->cudnn ? (unsigned (*)(void))os_library_function(device->cudnn, name) : NULL;
    unsigned result = function ? function() : 0;
    if (str_equal(name, "cudnnGetVersion")) {
        device->major = version_from_cudnn_number(result).part[0];
    }
    child_say(device->ctx, "result", function ? str_format(device->ctx, "%u", result) : "absent");
}

static void use_gpu(Device *device, const char *instruction, const char *subject) {
    if (str_starts(instruction, "gpu=")) {
        device_open(device, version_parse(subject).part[0]);
    } else if (str_starts(instruction, "convolve=")) {
        gpu_convolve(device);
    } else if (str_starts(instruction, "multiply=")) {
        gpu_multiply(device, subject);
    } else if (str_starts(instruction, "train=")) {
        gpu_train(device);
    } else if (str_starts(instruction, "bench=")) {
        gpu_bench(device, json_parse(device->ctx, subject));
    }
    device->calling = NULL;
}

void child_follow(Context *ctx, List instructions) {
    Device device = {.ctx = ctx};
    EACH (const char, instruction, instructions) {
        const char *subject = str_or(str_after(instruction, "="), "");
        child_say(ctx, "step", instruction);
        if (str_match(instruction, "front=*|native-front=*")) {
            device.cudnn = open_library(ctx, subject);
            if (!device.cudnn) {
                return;
            }
        } else if (str_match(instruction, "open=*|try=*")) {
            open_library(ctx, subject);
        } else if (str_starts(instruction, "call=")) {
            call(&device, subject);
        } else if (str_starts(instruction, "where=")) {
            child_say(ctx, "result", str_or(os_library_path(ctx, subject), ""));
        } else if (str_starts(instruction, "prefer=")) {
            os_library_prefer(ctx, subject);
        } else {
            use_gpu(&device, instruction, subject);
        }
    }
}
