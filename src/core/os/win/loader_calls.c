#include "core/os/win/loader_calls.h"

#include <winternl.h>

// How a load can fail before the program runs.
#define START_LACKS_DLL 0xC0000135
#define START_LACKS_ORDINAL 0xC0000138
#define START_LACKS_EXPORT 0xC0000139
#define START_MEETS_BAD_IMAGE 0xC000007B
#define START_MEETS_OTHER_FILE 0xC000012F
#define START_MEETS_EMPTY_FILE 0xC0000020
#define START_FAILS_IN_DLL 0xC0000142

#define LOADS_AS_DATA (LOAD_LIBRARY_AS_DATAFILE | LOAD_LIBRARY_AS_DATAFILE_EXCLUSIVE | LOAD_LIBRARY_AS_IMAGE_RESOURCE)

typedef enum { AT_LOAD, AT_WRAPPER, AT_ADD_FOLDER, AT_REMOVE_FOLDER, AT_SET_FOLDER, AT_DEFAULT_FLAGS } EntryKind;

// Every LoadLibrary ends in LoadLibraryExW. The wrappers are watched only to learn who called them.
static const struct {
    const char *library, *function;
    EntryKind kind;
} watched_functions[] = {
    {"kernelbase.dll", "LoadLibraryExW", AT_LOAD},      {"kernelbase.dll", "LoadLibraryExA", AT_WRAPPER},
    {"kernelbase.dll", "LoadLibraryW", AT_WRAPPER},     {"kernelbase.dll", "LoadLibraryA", AT_WRAPPER},
    {"ntdll.dll", "LdrAddDllDirectory", AT_ADD_FOLDER}, {"ntdll.dll", "LdrRemoveDllDirectory", AT_REMOVE_FOLDER},
    {"ntdll.dll", "LdrSetDllDirectory", AT_SET_FOLDER}, {"ntdll.dll", "LdrSetDefaultDllDirectories", AT_DEFAULT_FLAGS},
};

typedef struct Module {
    Address base, end;
    const char *path;
    SeenFile *file;   // NULL for the program, and for a mapping that is only data
    bool is_arriving; // the call that mapped it has not returned
    const SeenCall *call;
} Module;

typedef struct Entry {
    Address address;
    EntryKind kind;
} Entry;

typedef struct OpenCall {
    EntryKind kind;
    DWORD thread;
    Address return_address, stack; // the stack pointer after the return
    SeenCall *call;                // NULL for a wrapper, and for a load as data
    const char *folder;            // of AT_ADD_FOLDER, and where its cookie will be
    Address cookie_place;
} OpenCall;

typedef struct AddedFolder {
    const char *folder;
    uint64_t cookie;
} AddedFolder;

// Modules

static const Module *module_holding(const Traced *traced, Address address) {
    EACH (const Module, module, traced->modules) {
        if (address >= module->base && address < module->end) {
            return module;
        }
    }
    return NULL;
}

static Module *add_module(Traced *traced, Address base, const char *path) {
    const Debuggee *debuggee = &traced->debuggee;
    Address headers = base + debuggee_number(debuggee, base + offsetof(IMAGE_DOS_HEADER, e_lfanew), sizeof(LONG));
    Address size_place = headers + offsetof(IMAGE_NT_HEADERS64, OptionalHeader.SizeOfImage);

    Module *module = NEW(debuggee->ctx, Module);
    *module = (Module){.base = base,
                       .end = base + debuggee_number(debuggee, size_place, sizeof(DWORD)),
                       .path = watch_log_text(traced->log, path)};
    list_add(debuggee->ctx, &traced->modules, module);
    return module;
}

static const char *path_of_handle(Context *ctx, HANDLE file) {
    wchar_t path[LONGEST_PATH];
    DWORD length = file ? GetFinalPathNameByHandleW(file, path, LONGEST_PATH, 0) : 0;
    return length && length < LONGEST_PATH ? narrow_path(ctx, path) : NULL;
}

// The name that the loader opened, where it tells that: the handle's has links and substituted drives followed.
static const char *mapped_path(const Traced *traced, const LOAD_DLL_DEBUG_INFO *event) {
    Context *ctx = traced->scratch;
    const char *real = path_of_handle(ctx, event->hFile);
    Address name = debuggee_number(&traced->debuggee, (Address)event->lpImageName, sizeof name);
    const char *opened = event->fUnicode ? debuggee_text(ctx, &traced->debuggee, name) : NULL;
    if (!opened || !path_is_absolute(opened)) {
        return real;
    }

    opened = path_clean(ctx, opened);
    bool is_same_file = !real || str_equal_fold(path_name(opened), path_name(real));
    return is_same_file ? opened : real;
}

// The process has the very files that we have, so each function lies as far from its library's start.
static void watch_functions_of(Traced *traced, const Module *module) {
    Debuggee *debuggee = &traced->debuggee;
    for (size_t i = 0; i < COUNT_OF(watched_functions); i++) {
        if (!str_equal_fold(path_name(module->path), watched_functions[i].library)) {
            continue;
        }

        HMODULE ours = GetModuleHandleA(watched_functions[i].library);
        Address function = (Address)GetProcAddress(ours, watched_functions[i].function);
        const IMAGE_NT_HEADERS *headers = (const void *)((const char *)ours + ((IMAGE_DOS_HEADER *)ours)->e_lfanew);
        Address offset = function - (Address)ours;
        if (offset >= headers->OptionalHeader.SizeOfImage ||
            module->end - module->base != headers->OptionalHeader.SizeOfImage) {
            continue;
        }

        Entry *entry = NEW(debuggee->ctx, Entry);
        *entry = (Entry){module->base + offset, watched_functions[i].kind};
        list_add(debuggee->ctx, &traced->entries, entry);
        breakpoint_set(debuggee, entry->address);
    }
}

// Windows maps imports on threads of its own too, for whichever load is under way.
static const OpenCall *load_under_way(const Traced *traced, DWORD thread) {
    const OpenCall *own = NULL;
    const OpenCall *newest = NULL;
    EACH (const OpenCall, open, traced->open_calls) {
        if (open->kind == AT_LOAD && open->thread == thread) {
            own = open;
        } else if (open->kind == AT_LOAD && open->call) {
            newest = open;
        }
    }
    return own ? own : newest;
}

static void record_mapping(Traced *traced, DWORD thread, Module *module) {
    const OpenCall *open = load_under_way(traced, thread);
    SeenCall *call = open ? open->call : traced->start;
    module->is_arriving = call != NULL;
    if (!open && !call) {
        // By a way that has no breakpoint, such as Windows' own delay imports.
        call = watch_log_call(traced->log, traced->seen,
                              (SeenCall){.kind = CALL_LOAD, .subject = module->path, .result = SEEN_LOADED});
    }
    if (!call) {
        return;
    }

    module->call = call;
    module->file = watch_log_file(traced->log, call,
                                  (SeenFile){.name = path_name(module->path), .path = module->path, .is_loaded = true});
    traced->log->request->on_file(traced->log->request->user, module->path);
}

// Its parameters can be read only once the loader runs.
static void read_surroundings(Traced *traced) {
    Context *ctx = traced->scratch;
    SeenProcess *seen = traced->seen;
    const char *folder = debuggee_current_folder(ctx, &traced->debuggee);
    if (!folder || !path_is_absolute(folder)) {
        return;
    }

    seen->folder = watch_log_text(traced->log, path_clean(ctx, folder));
    seen->search_path = watch_log_text(traced->log, debuggee_variable(ctx, &traced->debuggee, "PATH"));
    traced->search_path = seen->search_path;

    // A venv's python.exe starts the real one, and names itself there.
    const char *launcher = debuggee_variable(ctx, &traced->debuggee, "__PYVENV_LAUNCHER__");
    if (launcher && path_is_absolute(launcher) && str_match(path_name(seen->program), "python*.exe")) {
        seen->started_as = watch_log_text(traced->log, launcher);
    }
}

void traced_map(Traced *traced, DWORD thread, const LOAD_DLL_DEBUG_INFO *event) {
    const char *path = mapped_path(traced, event);
    if (event->hFile) {
        CloseHandle(event->hFile);
    }
    if (!path || !traced->seen) {
        return;
    }

    Module *module = add_module(traced, (Address)event->lpBaseOfDll, path);
    record_mapping(traced, thread, module);
    if (traced->start && !traced->seen->folder) {
        read_surroundings(traced);
    }
    if (traced->start && !traced->seen->shows_only_files) {
        watch_functions_of(traced, module);
    }
}

void traced_unmap(Traced *traced, Address base) {
    Module *module = (Module *)module_holding(traced, base);
    if (!module) {
        return;
    }
    if (module->is_arriving) {
        module->file->is_loaded = false;
    }
    module->end = module->base;
}

static void finish_call(Traced *traced, SeenCall *call, CallResult result) {
    EACH (Module, module, traced->modules) {
        module->is_arriving &= module->call != call;
    }
    watch_log_finish(traced->seen, call, result);
}

// The start and the end

// Breakpoints are for x64 code on an x64 processor.
static bool runs_our_code(HANDLE process) {
    typedef BOOL(WINAPI * Ask)(HANDLE, USHORT *, USHORT *);
    Ask ask = (Ask)system_function(L"kernel32.dll", "IsWow64Process2");
    USHORT guest = IMAGE_FILE_MACHINE_UNKNOWN;
    USHORT processor = IMAGE_FILE_MACHINE_AMD64;
    if (ask) {
        ask(process, &guest, &processor);
    }

    BOOL is_32_bit = FALSE;
    IsWow64Process(process, &is_32_bit);
    return !is_32_bit && processor == IMAGE_FILE_MACHINE_AMD64;
}

void traced_begin(Traced *traced, const CREATE_PROCESS_DEBUG_INFO *event) {
    wchar_t name[LONGEST_PATH];
    DWORD length = LONGEST_PATH;
    const char *program = path_of_handle(traced->scratch, event->hFile);
    if (QueryFullProcessImageNameW(event->hProcess, 0, name, &length)) {
        program = narrow_path(traced->scratch, name);
    }
    if (event->hFile) {
        CloseHandle(event->hFile);
    }
    if (!program || !path_is_absolute(program)) {
        return;
    }

    SeenProcess seen = {.program = program, .started_as = program, .shows_only_files = !runs_our_code(event->hProcess)};
    traced->seen = watch_log_process(traced->log, seen);
    traced->start = watch_log_call(traced->log, traced->seen, (SeenCall){.kind = CALL_START, .subject = program});
    const Module *module = add_module(traced, (Address)event->lpBaseOfImage, program);
    traced->log->request->on_file(traced->log->request->user, module->path);
}

void traced_started(Traced *traced) {
    if (traced->start) {
        finish_call(traced, traced->start, SEEN_LOADED);
    }
    traced->start = NULL;
}

static CallResult result_of_error(DWORD error) {
    switch (error) {
    case ERROR_MOD_NOT_FOUND:
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_PARAMETER:
        return SEEN_NOT_FOUND;
    case ERROR_BAD_EXE_FORMAT:
        return SEEN_BAD_FILE;
    case ERROR_PROC_NOT_FOUND:
    case ERROR_INVALID_ORDINAL:
        return SEEN_UNLINKED;
    default:
        return SEEN_REFUSED;
    }
}

// 0 for a status that is not the loader's.
static DWORD error_of_start(DWORD status) {
    switch (status) {
    case START_LACKS_DLL:
        return ERROR_MOD_NOT_FOUND;
    case START_LACKS_ORDINAL:
    case START_LACKS_EXPORT:
        return ERROR_PROC_NOT_FOUND;
    case START_MEETS_BAD_IMAGE:
    case START_MEETS_OTHER_FILE:
    case START_MEETS_EMPTY_FILE:
        return ERROR_BAD_EXE_FORMAT;
    case START_FAILS_IN_DLL:
        return ERROR_DLL_INIT_FAILED;
    default:
        return 0;
    }
}

// The debugger is told of the start before the libraries' own start-up code has run.
void traced_end(Traced *traced, DWORD status) {
    if (!traced->seen) {
        return;
    }

    traced->seen->status = status == STATUS_CONTROL_C_EXIT ? 0 : status;
    SeenCall *start = list_at(traced->seen->calls, 0);
    DWORD error = error_of_start(status);
    if (start && error && (traced->start || error == ERROR_DLL_INIT_FAILED)) {
        start->error = error;
        start->result = result_of_error(error);
    }
}

// Calls

static OpenCall *open_call(Traced *traced, EntryKind kind, DWORD thread, const CONTEXT *registers) {
    Debuggee *debuggee = &traced->debuggee;
    OpenCall *open = NEW(debuggee->ctx, OpenCall);
    *open = (OpenCall){.kind = kind,
                       .thread = thread,
                       .return_address = debuggee_number(debuggee, registers->Rsp, sizeof(Address)),
                       .stack = registers->Rsp + sizeof(Address)};
    list_add(debuggee->ctx, &traced->open_calls, open);
    breakpoint_set(debuggee, open->return_address);
    return open;
}

// The innermost of this thread's open calls that was made from outside Windows' own wrappers.
static const char *caller_of(const Traced *traced, DWORD thread) {
    for (size_t i = traced->open_calls.count; i-- > 0;) {
        const OpenCall *open = traced->open_calls.items[i];
        const Module *module = module_holding(traced, open->return_address);
        if (open->thread == thread && !(module && str_match(path_name(module->path), "kernelbase.dll|kernel32.dll"))) {
            return module ? module->path : NULL;
        }
    }
    return NULL;
}

static void log_setting(Traced *traced, CallKind kind, const char *subject, unsigned flags) {
    watch_log_call(traced->log, traced->seen,
                   (SeenCall){.kind = kind, .subject = subject, .flags = flags, .result = SEEN_LOADED});
}

static void enter_load(Traced *traced, DWORD thread, const CONTEXT *registers) {
    OpenCall *open = open_call(traced, AT_LOAD, thread, registers);
    const char *name = debuggee_text(traced->scratch, &traced->debuggee, registers->Rcx);
    unsigned flags = (unsigned)registers->R8;
    if (!name || !*name || flags & LOADS_AS_DATA) {
        return;
    }

    const char *search_path = debuggee_variable(traced->scratch, &traced->debuggee, "PATH");
    if (search_path && !str_equal(search_path, traced->search_path)) {
        traced->search_path = watch_log_text(traced->log, search_path);
        log_setting(traced, CALL_SET_PATH, search_path, 0);
    }

    open->call = watch_log_call(
        traced->log, traced->seen,
        (SeenCall){.kind = CALL_LOAD, .subject = name, .caller = caller_of(traced, thread), .flags = flags});
}

static void enter(Traced *traced, EntryKind kind, DWORD thread, const CONTEXT *registers) {
    Context *ctx = traced->scratch;
    OpenCall *open;
    switch (kind) {
    case AT_LOAD:
        enter_load(traced, thread, registers);
        break;
    case AT_WRAPPER:
        open_call(traced, kind, thread, registers);
        break;
    case AT_ADD_FOLDER:
        open = open_call(traced, kind, thread, registers);
        open->folder = watch_log_text(traced->log, debuggee_counted_text(ctx, &traced->debuggee, registers->Rcx));
        open->cookie_place = registers->Rdx;
        break;
    case AT_REMOVE_FOLDER:
        EACH (AddedFolder, added, traced->added_folders) {
            if (added->cookie && added->cookie == registers->Rcx) {
                log_setting(traced, CALL_REMOVE_FOLDER, added->folder, 0);
                added->cookie = 0;
            }
        }
        break;
    case AT_SET_FOLDER:
        log_setting(traced, CALL_SET_DLL_FOLDER, debuggee_counted_text(ctx, &traced->debuggee, registers->Rcx), 0);
        break;
    case AT_DEFAULT_FLAGS:
        log_setting(traced, CALL_DEFAULT_FLAGS, NULL, (unsigned)registers->Rcx);
        break;
    }
}

// Wine leaves a library mapped when one of its imports has failed, so no unmapping tells that it is gone. The call
// itself succeeds if that library was wanted only for a forwarded export.
static void forget_dropped_modules(Traced *traced, const SeenCall *call) {
    EACH (const Module, module, traced->modules) {
        if (module->call == call && module->end > module->base &&
            debuggee_has_dropped(&traced->debuggee, module->base)) {
            module->file->is_loaded = false;
        }
    }
}

static void leave_load(Traced *traced, SeenCall *call, const DebuggeeThread *thread, Address handle) {
    forget_dropped_modules(traced, call);
    if (!handle) {
        call->error = debuggee_last_error(&traced->debuggee, thread);
        finish_call(traced, call, result_of_error(call->error));
        return;
    }

    // The subject's own file comes first, also when it was in memory before.
    const Module *module = module_holding(traced, handle);
    const SeenFile *first = list_at(call->files, 0);
    if (module && (!first || first->path != module->path)) {
        SeenFile *own = watch_log_file(
            traced->log, call, (SeenFile){.name = path_name(module->path), .path = module->path, .is_loaded = true});
        call->files.items[call->files.count - 1] = call->files.items[0];
        call->files.items[0] = own;
    }
    finish_call(traced, call, SEEN_LOADED);
}

static void leave(Traced *traced, const OpenCall *open, const DebuggeeThread *thread, const CONTEXT *registers) {
    Debuggee *debuggee = &traced->debuggee;
    if (open->call) {
        leave_load(traced, open->call, thread, registers->Rax);
    }

    if (open->folder && NT_SUCCESS((NTSTATUS)registers->Rax)) {
        AddedFolder *added = NEW(debuggee->ctx, AddedFolder);
        *added = (AddedFolder){open->folder, debuggee_number(debuggee, open->cookie_place, sizeof(Address))};
        list_add(debuggee->ctx, &traced->added_folders, added);
        log_setting(traced, CALL_ADD_FOLDER, open->folder, 0);
    }
}

// A wrapper that ends with a jump returns together with what it jumped to. A call that lies deeper in the stack than
// the thread is now was left by an exception.
static void close_calls(Traced *traced, const DebuggeeThread *thread, Address address, const CONTEXT *registers) {
    size_t kept = 0;
    for (size_t i = 0; i < traced->open_calls.count; i++) {
        OpenCall *open = traced->open_calls.items[i];
        if (open->thread != thread->id || open->stack > registers->Rsp) {
            traced->open_calls.items[kept++] = open;
            continue;
        }

        if (open->return_address == address && open->stack == registers->Rsp) {
            leave(traced, open, thread, registers);
        }
        breakpoint_clear(&traced->debuggee, open->return_address);
    }

    while (traced->open_calls.count > kept) {
        traced->open_calls.items[--traced->open_calls.count] = NULL;
    }
}

void traced_hit(Traced *traced, const DebuggeeThread *thread, Address address, const CONTEXT *registers) {
    close_calls(traced, thread, address, registers);
    if (!traced->log->room) {
        debuggee_release(&traced->debuggee);
    }

    EACH (const Entry, entry, traced->entries) {
        if (entry->address == address && !traced->debuggee.is_released) {
            enter(traced, entry->kind, thread->id, registers);
        }
    }
}
