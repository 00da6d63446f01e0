// Test-only: counts each system call that changes something, and fails it, ends the process there, or writes it down.
// The linker puts calls_posix.c or calls_win.c between the program and the system.
//
// FAULT is "once N", "from N", "kill N" or "interrupt N". FAULT_TRACE is a file that gets a line for each call.
// "pause N" prints the process id before the Nth rename, and waits for input.
// After N seconds of waiting, "scan N" lets Windows rename folders, and "impatient N" presses Ctrl-C.
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

// Whether the call is to fail. The line is `action`, `first` and `second`, with tabs between.
bool fault_strikes(const char *action, const char *first, const char *second);
// The same for a write. Its line has the bytes as hex.
bool fault_strikes_write(const char *path, const void *bytes, size_t size);
// Adds "failed" to the trace, for a call that the system itself refused. Returns `succeeded`.
bool fault_outcome(bool succeeded);
// Whether a scanner still has a file open in every folder.
bool fault_is_scanning(void);

// From the system's own file.
_Noreturn void fault_kill(void);
void fault_interrupt(void);

#endif
