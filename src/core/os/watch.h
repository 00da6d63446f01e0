// Running a command as the user would, and watching what it and its children load.
#ifndef CORE_OS_WATCH_H
#define CORE_OS_WATCH_H

#include "core/base/bytes.h"
#include "core/base/path.h"

typedef enum {
    CALL_START, // the system loads the program and its imports
    CALL_LOAD,  // dlopen or LoadLibraryExW
    // The rest change where Windows searches.
    CALL_ADD_FOLDER,
    CALL_REMOVE_FOLDER,
    CALL_SET_DLL_FOLDER, // with no subject, it takes that back
    CALL_DEFAULT_FLAGS,
    CALL_SET_PATH,
} CallKind;

typedef enum {
    SEEN_UNFINISHED, // the process ended in it, or was left running
    SEEN_LOADED,
    SEEN_NOT_FOUND, // the library, or one that it imports
    SEEN_BAD_FILE,
    SEEN_UNLINKED,    // every file was found, but not every symbol
    SEEN_PASSED_OVER, // Linux: found and not opened. The file is bad, or the program only asked whether it is loaded.
    SEEN_REFUSED,     // for another reason, such as a failure of the library's own start-up code
} CallResult;

// A library that one call asked for, itself or as an import.
typedef struct {
    const char *name;     // as it was asked for. Windows tells only the file of an import.
    const char *path;     // NULL when no file was found
    const char *importer; // its path; NULL for the call's own subject, and on Windows
    bool is_loaded;       // it was in memory when the call was over
} SeenFile;
typedef LIST_OF(SeenFile) SeenFileList;

typedef struct {
    CallKind kind;
    const char *subject; // a name, a path, a folder or the value of PATH
    const char *caller;  // the path of the program or library that made the call
    unsigned flags;      // Windows' own
    CallResult result;
    unsigned error;     // Windows' error code
    SeenFileList files; // without the imports that were in memory before
} SeenCall;
typedef LIST_OF(SeenCall) SeenCallList;

typedef struct {
    const char *program;     // with links followed
    const char *started_as;  // the path that tells a Python its environment; else the same
    const char *folder;      // the current one at its start
    const char *search_path; // LD_LIBRARY_PATH or PATH at its start
    bool shows_only_files;   // its calls cannot be seen, so nor can a load that fails
    uint32_t status;         // Windows: its exit status. Linux tells that only to its parent.
    SeenCallList calls;      // a call that only repeats an earlier one is left out
} SeenProcess;
typedef LIST_OF(SeenProcess) SeenProcessList;

typedef enum {
    ENDED_BY_ITSELF,
    ENDED_BY_CRASH,
    ENDED_BY_USER, // Ctrl-C, or a request to end
} Ending;

typedef struct {
    SeenProcessList processes; // in the order of their starts; none when watching was not possible
    StringList unwatched;      // the programs that ran, and could not be watched
    bool is_cut_short;         // there were more calls than are kept
    bool left_running;         // some processes outlived the watching
    Ending ending;
    uint32_t status;   // as a shell gives it: for a signal, 128 more than its number
    StringList blamed; // for the caller to fill in: the file names in the output that count against the command
} Observation;

typedef struct {
    const char *program;
    StringList arguments;      // the first is the program as it was typed
    const char *typed_line;    // Windows: what followed that on the command line, or NULL to quote the arguments
    const char *library_path;  // its LD_LIBRARY_PATH or PATH, or NULL for ours
    const char *helper;        // Windows: passes on the output of what is left running; may be NULL
    bool keeps_stdout_free;    // the command's standard output goes to our standard error
    bool waits_for_stragglers; // what the command leaves running is watched until Ctrl-C, and not only while it loads

    // Is told of each file while the process waits, since some programs delete their libraries when they end.
    void (*on_file)(void *user, const char *path);
    void *user;
} WatchRequest;

// The command has our standard streams. `output` gets the start and the end of what it wrote. While it runs, Ctrl-C is
// the command's to act on. Fails only if it cannot be started.
MUST_CHECK bool os_watch(Context *ctx, const WatchRequest *request, Observation *observation, Bytes *output);

// For the helper: copies standard input to standard output, up to its end.
void os_child_relay(void);

#endif
