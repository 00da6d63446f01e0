// Threads, and a lock to wait on. Only core/os/jobs.c uses them.
#ifndef CORE_OS_THREAD_H
#define CORE_OS_THREAD_H

#include "core/base/context.h"
#include "core/base/list.h"

typedef struct Monitor Monitor;

// Lives as long as the context.
Monitor *monitor_new(Context *ctx);
void monitor_enter(Monitor *monitor);
void monitor_leave(Monitor *monitor);
void monitor_wait(Monitor *monitor);
void monitor_wake_all(Monitor *monitor);

typedef struct Thread Thread;
typedef LIST_OF(Thread) ThreadList;

// Split from starting, so that nothing is allocated while other threads run.
Thread *thread_new(Context *ctx, void (*run)(void *), void *argument);
// Where the system refuses, the thread never runs, and joining it does nothing.
void thread_start(Thread *thread);
void thread_join(Thread *thread);

// The cores that this process may use.
unsigned os_core_count(void);

#endif
