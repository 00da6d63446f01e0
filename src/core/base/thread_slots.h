// The few values that belong to a thread and not to a context. Each is NULL until that thread sets it.
#ifndef CORE_BASE_THREAD_SLOTS_H
#define CORE_BASE_THREAD_SLOTS_H

typedef enum { SLOT_MEMORY_GUARD, SLOT_LANGUAGE, SLOT_TRANSLATION_PAUSES, SLOT_COUNT } ThreadSlot;

// Neither allocates, nor changes the system's last error.
void *thread_slot_get(ThreadSlot slot);
void thread_slot_set(ThreadSlot slot, void *value);

#endif
