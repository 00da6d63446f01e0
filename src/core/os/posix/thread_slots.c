#include "core/base/thread_slots.h"

static _Thread_local void *values[SLOT_COUNT];

void *thread_slot_get(ThreadSlot slot) {
    return values[slot];
}

void thread_slot_set(ThreadSlot slot, void *value) {
    values[slot] = value;
}
