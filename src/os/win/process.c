#include "os/process.h"

#include "os/failure.h"
#include "os/system.h"
#include "os/win/wide.h"

#include <psapi.h>
#include <shellapi.h>
#include <string.h>

enum { MOST_MODULES = 8192 };

// Quotes so that the C runtime's parser gives the argument back: backslashes double only before a quote.
static const char *quote_argument(Context *ctx, const char *argument) {
    char *quoted = ctx_alloc(ctx, strlen(argument) * 2 + 3);
    char *out = quoted;
    *out++ = '"';
    for (const char *at = argument; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0') {
            *out++ = '\\';
        }
        *out++ = *at;
    }
    *out = '"';
    return quoted;
}

static wchar_t *command_line(Context *ctx, List arguments, size_t first) {
    List quoted = {0};
    for (size_t i = first; i < arguments.count; i++) {
        list_add(ctx, &quoted, quote_argument(ctx, list_at(arguments, i)));
    }
    return widen(ctx, str_join(ctx, quoted, " "));
}

static wchar_t *environment_block(Context *ctx, List variables) {
    size_t units = 2;
    EACH (const char, variable, variables) {
        units += strlen(variable) + 1;
    }
    wchar_t *block = ctx_alloc(ctx, units * sizeof *block);
    int used = 0;
    EACH (const char, variable, variables) {
        used += MultiByteToWideChar(CP_UTF8, 0, variable, -1, block + used, (int)units - used);
    }
    return block;
}

// A venv's python.exe only launches the real one, so a time limit has to end the whole job.
static HANDLE start_in_job(const PROCESS_INFORMATION *child) {
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, child->hProcess);
    ResumeThread(child->hThread);
    CloseHandle(child->hThread);
    return job;
}

static bool collect(HANDLE source, char *output, size_t *used) {
    char chunk[4096];
    DWORD count = 0;
    if (!PeekNamedPipe(source, NULL, 0, NULL, &count, NULL) || !count ||
        !ReadFile(source, chunk, sizeof chunk, &count, NULL)) {
        return false;
    }
    for (DWORD i = 0; i < count && *used < CHILD_OUTPUT_LIMIT; i++) {
        if (chunk[i]) {
            output[(*used)++] = chunk[i];
        }
    }
    return true;
}

static void supervise(Context *ctx, const PROCESS_INFORMATION *child, HANDLE source, int time_limit,
                      ChildResult *result) {
    char *output = ctx_alloc(ctx, CHILD_OUTPUT_LIMIT + 1);
    HANDLE job = start_in_job(child);
    ULONGLONG deadline = GetTickCount64() + (ULONGLONG)time_limit * 1000;
    size_t used = 0;
    bool timed_out = false;
    while (WaitForSingleObject(child->hProcess, collect(source, output, &used) ? 0 : 10) == WAIT_TIMEOUT) {
        if (GetTickCount64() > deadline) {
            timed_out = true;
            TerminateJobObject(job, 1);
            TerminateProcess(child->hProcess, 1);
        }
    }
    while (used < CHILD_OUTPUT_LIMIT && collect(source, output, &used)) {
    }
    DWORD status = 0;
    GetExitCodeProcess(child->hProcess, &status);
    CloseHandle(child->hProcess);
    CloseHandle(job);
    *result = (ChildResult){status >= 0x80000000 ? CHILD_CRASHED : CHILD_EXITED, status, output};
    if (timed_out) {
        result->ending = CHILD_TIMED_OUT;
    }
}

bool os_run(Context *ctx, const Command *command, ChildResult *result) {
    const char *program = list_at(command->arguments, 0);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE source;
    HANDLE sink;
    if (!CreatePipe(&source, &sink, &inherited, 0)) {
        return fail_system(ctx, "start", program);
    }
    SetHandleInformation(source, HANDLE_FLAG_INHERIT, 0);
    HANDLE nothing =
        CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0, NULL);
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = nothing,
                            .hStdOutput = sink,
                            .hStdError = sink};
    PROCESS_INFORMATION child;
    // The child inherits this mode: a missing DLL must be an error, not a dialog that waits.
    UINT mode = SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    bool started = CreateProcessW(strlen(program) < MAX_PATH ? widen(ctx, program) : widen_path(ctx, program),
                                  command_line(ctx, command->arguments, 0), NULL, NULL, TRUE,
                                  CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT,
                                  environment_block(ctx, os_child_environment(ctx, command)), NULL, &startup, &child);
    if (!started) {
        fail_system(ctx, "start", program);
    }
    SetErrorMode(mode);
    CloseHandle(sink);
    CloseHandle(nothing);
    if (started) {
        supervise(ctx, &child, source, command->time_limit, result);
    }
    CloseHandle(source);
    return started;
}

bool os_process_files(Context *ctx, unsigned long id, List *paths) {
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, id);
    if (!process && GetLastError() != ERROR_ACCESS_DENIED) {
        return fail(ctx, "not-found", "check the process id", "there is no process %lu", id);
    }
    HMODULE *modules = ctx_alloc(ctx, MOST_MODULES * sizeof(HMODULE));
    DWORD size = 0;
    bool listed = process && K32EnumProcessModules(process, modules, MOST_MODULES * sizeof(HMODULE), &size);
    wchar_t path[LONGEST_PATH];
    for (size_t i = 0; listed && i < size / sizeof(HMODULE) && i < MOST_MODULES; i++) {
        if (K32GetModuleFileNameExW(process, modules[i], path, LONGEST_PATH)) {
            list_add(ctx, paths, narrow_path(ctx, path));
        }
    }
    if (process) {
        CloseHandle(process);
    }
    return listed || fail(ctx, "no-permission", "run cudnnctl with the same rights as that process",
                          "cannot look into process %lu", id);
}

typedef BOOL(WINAPI *ShellExecuteCall)(SHELLEXECUTEINFOW *);

bool os_run_elevated(Context *ctx, List arguments, uint32_t *status) {
    const char *program = list_at(arguments, 0);
    ShellExecuteCall execute = (ShellExecuteCall)system_function(L"shell32.dll", "ShellExecuteExW");
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC,
                                 .lpVerb = L"runas",
                                 .lpFile = widen(ctx, program),
                                 .lpParameters = command_line(ctx, arguments, 1),
                                 .nShow = SW_HIDE};
    if (!execute || !execute(&request) || !request.hProcess) {
        return fail_system(ctx, "start as administrator", program);
    }
    DWORD code = 1;
    WaitForSingleObject(request.hProcess, INFINITE);
    GetExitCodeProcess(request.hProcess, &code);
    CloseHandle(request.hProcess);
    *status = code;
    return true;
}
