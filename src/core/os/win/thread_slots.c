// MinGW's _Thread_local allocates on each thread's first use, and aborts if it cannot. Windows' own slots do neither.
#include "core/base/thread_slots.h"

#include <windows.h>

static DWORD indexes[SLOT_COUNT];

static BOOL CALLBACK reserve_indexes(INIT_ONCE *once, void *argument, void **result) {
    (void)once;
    (void)argument;
    (void)result;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        indexes[slot] = TlsAlloc();
    }
    return TRUE;
}

static DWORD index_of(ThreadSlot slot) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    InitOnceExecuteOnce(&once, reserve_indexes, NULL, NULL);
    return indexes[slot];
}

void *thread_slot_get(ThreadSlot slot) {
    DWORD error = GetLastError();
    void *value = TlsGetValue(index_of(slot));
    SetLastError(error);
    return value;
}

void thread_slot_set(ThreadSlot slot, void *value) {
    DWORD error = GetLastError();
    TlsSetValue(index_of(slot), value);
    SetLastError(error);
}
