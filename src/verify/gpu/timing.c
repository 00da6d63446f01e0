#include "verify/gpu/timing.h"

#include <stdlib.h>

// A GPU's clock takes some tens of milliseconds to rise from idle.
enum { WARM_UP_MS = 50, FEWEST_WARM_UPS = 2, MOST_WARM_UPS = 2000 };

Stopwatch stopwatch_new(Device *device, int repeat) {
    size_t count = (size_t)repeat + 1;
    Stopwatch watch = {device, repeat, ctx_alloc(device->ctx, count * sizeof(CUevent)),
                       ctx_alloc(device->ctx, count * sizeof(float))};
    for (size_t i = 0; i < count; i++) {
        DRIVER(device, cuEventCreate, &watch.events[i], CU_EVENT_DEFAULT);
    }
    return watch;
}

static void record_event(const Stopwatch *watch, int event) {
    DRIVER(watch->device, cuEventRecord, watch->events[event], NULL);
}

static float time_after(const Stopwatch *watch, int event) {
    float time = 0;
    DRIVER(watch->device, cuEventSynchronize, watch->events[event + 1]);
    DRIVER(watch->device, cuEventElapsedTime, &time, watch->events[event], watch->events[event + 1]);
    return time;
}

void stopwatch_start(const Stopwatch *watch) {
    record_event(watch, 0);
    // Windows holds commands back until something waits for them.
    DRIVER(watch->device, cuEventSynchronize, watch->events[0]);
}

double stopwatch_stop(const Stopwatch *watch) {
    record_event(watch, 1);
    return time_after(watch, 0);
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double quantile(const Stopwatch *watch, double share) {
    double place = share * (watch->repeat - 1);
    int below = (int)place;
    int above = below + 1 < watch->repeat ? below + 1 : below;
    return watch->samples[below] + (place - below) * (watch->samples[above] - watch->samples[below]);
}

Timing time_convolution(const Stopwatch *watch, const Convolution *convolution) {
    stopwatch_start(watch);
    convolution_start(convolution);
    double estimate = stopwatch_stop(watch);

    // Nothing waits from here to the last run, so the queue stays full and launching costs the GPU no time.
    for (int i = 0; i < FEWEST_WARM_UPS || (i * estimate < WARM_UP_MS && i < MOST_WARM_UPS); i++) {
        convolution_start(convolution);
    }

    record_event(watch, 0);
    for (int i = 0; i < watch->repeat; i++) {
        convolution_start(convolution);
        record_event(watch, i + 1);
    }

    for (int i = 0; i < watch->repeat; i++) {
        watch->samples[i] = time_after(watch, i);
    }
    qsort(watch->samples, (size_t)watch->repeat, sizeof *watch->samples, ascending);
    return (Timing){quantile(watch, 0.5), quantile(watch, 0.25), quantile(watch, 0.75), quantile(watch, 0),
                    quantile(watch, 1)};
}
