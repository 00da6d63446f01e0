#include "core/os/win/debuggee.h"

#include <string.h>
#include <wchar.h>

// Offsets in the structures of 64-bit Windows, unchanged since Vista.
enum {
    TEB_PROCESS_BLOCK = 0x60,
    TEB_LAST_ERROR = 0x68,
    PEB_LOADER = 0x18,
    PEB_PARAMETERS = 0x20,
    LOADER_MODULES = 0x10,
    MODULE_BASE = 0x30,
    PARAMETERS_CURRENT_FOLDER = 0x38,
    PARAMETERS_ENVIRONMENT = 0x80,
    COUNTED_TEXT_BUFFER = 8,
};
enum { PAGE = 4096, LARGEST_ENVIRONMENT = 1024 * 1024, INT3 = 0xCC, TRAP_FLAG = 0x100, MOST_MODULES = 16 * 1024 };

static bool read_memory(const Debuggee *debuggee, Address address, void *buffer, size_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's
    return ReadProcessMemory(debuggee->handle, (void *)address, buffer, size, NULL);
}

uint64_t debuggee_number(const Debuggee *debuggee, Address address, size_t size) {
    uint64_t number = 0;
    return read_memory(debuggee, address, &number, size) ? number : 0;
}

// Up to that many zero units in a row. It goes page by page, since the next may not be there.
static const wchar_t *read_until_zeros(Context *ctx, const Debuggee *debuggee, Address address, size_t zeros,
                                       size_t limit) {
    size_t capacity = 2 * PAGE;
    wchar_t *units = ctx_alloc(ctx, capacity);
    size_t size = 0;
    size_t looked_at = 0;
    size_t run = 0;
    while (address && size < limit) {
        size_t piece = PAGE - (address + size) % PAGE;
        if (size + piece > capacity) {
            capacity *= 4;
            units = memcpy(ctx_alloc(ctx, capacity), units, size);
        }
        if (!read_memory(debuggee, address + size, (char *)units + size, piece)) {
            break;
        }

        size += piece;
        for (; looked_at < size / sizeof *units; looked_at++) {
            run = units[looked_at] ? 0 : run + 1;
            if (run == zeros) {
                return units;
            }
        }
    }
    return NULL;
}

const char *debuggee_text(Context *ctx, const Debuggee *debuggee, Address address) {
    const wchar_t *text = read_until_zeros(ctx, debuggee, address, 1, LONGEST_PATH * sizeof(wchar_t));
    return text ? narrow_path(ctx, text) : NULL;
}

const char *debuggee_counted_text(Context *ctx, const Debuggee *debuggee, Address address) {
    size_t size = debuggee_number(debuggee, address, sizeof(USHORT));
    Address buffer = debuggee_number(debuggee, address + COUNTED_TEXT_BUFFER, sizeof buffer);
    wchar_t *text = ctx_alloc(ctx, size + 2 * sizeof *text);
    if (!buffer || (size && !read_memory(debuggee, buffer, text, size))) {
        return NULL;
    }
    return narrow_path(ctx, text);
}

// A pointer in the process's PEB.
static Address process_field(const Debuggee *debuggee, Address offset) {
    const DebuggeeThread *thread = list_at(debuggee->threads, 0);
    if (!thread) {
        return 0;
    }
    Address block = debuggee_number(debuggee, thread->block + TEB_PROCESS_BLOCK, sizeof block);
    return debuggee_number(debuggee, block + offset, sizeof block);
}

static Address parameters_of(const Debuggee *debuggee) {
    return process_field(debuggee, PEB_PARAMETERS);
}

// The list is a ring. It is walked backwards, since the modules that are asked about are its newest.
bool debuggee_has_dropped(const Debuggee *debuggee, Address base) {
    Address head = process_field(debuggee, PEB_LOADER) + LOADER_MODULES;
    Address entry = debuggee_number(debuggee, head + offsetof(LIST_ENTRY, Blink), sizeof entry);
    for (size_t i = 0; entry && entry != head && i < MOST_MODULES; i++) {
        if (debuggee_number(debuggee, entry + MODULE_BASE, sizeof base) == base) {
            return false;
        }
        entry = debuggee_number(debuggee, entry + offsetof(LIST_ENTRY, Blink), sizeof entry);
    }
    return entry == head;
}

const char *debuggee_variable(Context *ctx, const Debuggee *debuggee, const char *name) {
    Address block = debuggee_number(debuggee, parameters_of(debuggee) + PARAMETERS_ENVIRONMENT, sizeof block);
    const wchar_t *start = widen(ctx, str_format(ctx, "%s=", name));
    const wchar_t *entry = read_until_zeros(ctx, debuggee, block, 2, LARGEST_ENVIRONMENT);
    for (; entry && *entry; entry += wcslen(entry) + 1) {
        if (_wcsnicmp(entry, start, wcslen(start)) == 0) {
            return narrow(ctx, entry + wcslen(start));
        }
    }
    return NULL;
}

const char *debuggee_current_folder(Context *ctx, const Debuggee *debuggee) {
    return debuggee_counted_text(ctx, debuggee, parameters_of(debuggee) + PARAMETERS_CURRENT_FOLDER);
}

DWORD debuggee_last_error(const Debuggee *debuggee, const DebuggeeThread *thread) {
    return (DWORD)debuggee_number(debuggee, thread->block + TEB_LAST_ERROR, sizeof(DWORD));
}

// Threads

DebuggeeThread *debuggee_thread(const Debuggee *debuggee, DWORD id) {
    EACH (DebuggeeThread, thread, debuggee->threads) {
        if (thread->id == id) {
            return thread;
        }
    }
    return NULL;
}

bool debuggee_is_stepping(const Debuggee *debuggee) {
    EACH (const DebuggeeThread, thread, debuggee->threads) {
        if (thread->stepping) {
            return true;
        }
    }
    return false;
}

// While a breakpoint is lifted for one thread's step, any other could run past it unseen.
static void hold_bystanders(const Debuggee *debuggee) {
    bool is_stepping = debuggee_is_stepping(debuggee);
    EACH (DebuggeeThread, thread, debuggee->threads) {
        bool holds = is_stepping && !thread->stepping;
        if (holds && !thread->is_held) {
            thread->is_held = SuspendThread(thread->handle) != (DWORD)-1;
        } else if (!holds && thread->is_held) {
            ResumeThread(thread->handle);
            thread->is_held = false;
        }
    }
}

void debuggee_add_thread(Debuggee *debuggee, DWORD id, HANDLE handle, Address block) {
    DebuggeeThread *thread = NEW(debuggee->ctx, DebuggeeThread);
    *thread = (DebuggeeThread){.id = id, .handle = handle, .block = block};
    list_add(debuggee->ctx, &debuggee->threads, thread);
    hold_bystanders(debuggee);
}

void debuggee_drop_thread(Debuggee *debuggee, DWORD id) {
    DebuggeeThreadList *threads = &debuggee->threads;
    for (size_t i = 0; i < threads->count; i++) {
        DebuggeeThread *thread = threads->items[i];
        if (thread->id != id) {
            continue;
        }

        threads->items[i] = list_last(*threads);
        threads->items[--threads->count] = NULL;
        if (thread->is_held) {
            ResumeThread(thread->handle);
        }
        breakpoint_passed(debuggee, thread);
        return;
    }
}

// Breakpoints

static bool is_planted(const Debuggee *debuggee, const Breakpoint *breakpoint) {
    return breakpoint->users && !breakpoint->steppers && !debuggee->is_released;
}

static void write_byte(const Debuggee *debuggee, Address address, unsigned char byte) {
    void *place = (void *)address; // NOLINT(performance-no-int-to-ptr): it is another process's
    WriteProcessMemory(debuggee->handle, place, &byte, 1, NULL);
    FlushInstructionCache(debuggee->handle, place, 1);
}

static void update_memory(const Debuggee *debuggee, const Breakpoint *breakpoint, bool was_planted) {
    if (is_planted(debuggee, breakpoint) != was_planted) {
        write_byte(debuggee, breakpoint->address, was_planted ? breakpoint->original : INT3);
    }
}

Breakpoint *breakpoint_at(const Debuggee *debuggee, Address address) {
    EACH (Breakpoint, breakpoint, debuggee->breakpoints) {
        if (breakpoint->address == address) {
            return breakpoint;
        }
    }
    return NULL;
}

void breakpoint_set(Debuggee *debuggee, Address address) {
    Breakpoint *breakpoint = breakpoint_at(debuggee, address);
    if (!breakpoint) {
        breakpoint = NEW(debuggee->ctx, Breakpoint);
        breakpoint->address = address;
        list_add(debuggee->ctx, &debuggee->breakpoints, breakpoint);
    }

    // Another library may lie there by now.
    bool was_planted = is_planted(debuggee, breakpoint);
    if (!was_planted) {
        breakpoint->original = (unsigned char)debuggee_number(debuggee, address, 1);
    }
    breakpoint->users++;
    update_memory(debuggee, breakpoint, was_planted);
}

void breakpoint_clear(Debuggee *debuggee, Address address) {
    Breakpoint *breakpoint = breakpoint_at(debuggee, address);
    bool was_planted = is_planted(debuggee, breakpoint);
    breakpoint->users--;
    update_memory(debuggee, breakpoint, was_planted);
}

void breakpoint_pass(Debuggee *debuggee, Breakpoint *breakpoint, DebuggeeThread *thread, CONTEXT *registers) {
    registers->Rip = breakpoint->address;
    if (breakpoint->users && !debuggee->is_released) {
        bool was_planted = is_planted(debuggee, breakpoint);
        breakpoint->steppers++;
        update_memory(debuggee, breakpoint, was_planted);
        thread->stepping = breakpoint;
        registers->EFlags |= TRAP_FLAG;
    }

    registers->ContextFlags = CONTEXT_CONTROL;
    SetThreadContext(thread->handle, registers);
    hold_bystanders(debuggee);
}

bool breakpoint_passed(Debuggee *debuggee, DebuggeeThread *thread) {
    Breakpoint *breakpoint = thread->stepping;
    if (!breakpoint) {
        return false;
    }

    thread->stepping = NULL;
    breakpoint->steppers--;
    update_memory(debuggee, breakpoint, false);
    hold_bystanders(debuggee);
    return true;
}

void debuggee_release(Debuggee *debuggee) {
    EACH (const Breakpoint, breakpoint, debuggee->breakpoints) {
        if (is_planted(debuggee, breakpoint)) {
            write_byte(debuggee, breakpoint->address, breakpoint->original);
        }
    }
    debuggee->is_released = true;
}
