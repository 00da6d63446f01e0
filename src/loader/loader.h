// A model of one process: which file each load takes, by which rule, and why it fails.
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include "machine/sequence.h"

typedef enum {
    LOAD_DONE,
    LOAD_NOT_FOUND,      // 126
    LOAD_BAD_FILE,       // 193: damaged, or only of another architecture
    LOAD_MISSING_SYMBOL, // 127: found, but without an export or symbol version that its importer needs
    LOAD_UNDEFINED,      // it needs a symbol that nothing defines
    LOAD_IMPORT_FAILED,  // something below it failed
    LOAD_UNKNOWN,        // a snapshot did not record enough
} Outcome;

typedef struct {
    const char *folder; // NULL for ld.so.cache
    const char *rule;
} Place;

typedef struct Load {
    const char *name; // as it was asked for
    const Action *action;
    const struct Load *importer; // NULL when the action asked for it
    bool delayed;
    List places;  // the whole search order; empty for a path or a loaded name
    size_t tried; // how many of them were looked at
    const char *path, *rule;
    const Binary *binary;
    const struct Load *reused; // the earlier load that already holds the name
    Outcome outcome;
    const char *symbol;
    bool replaced; // it failed, and another try of the same library tells more
    List imports;  // the loads that it caused
} Load;

typedef struct {
    Machine *machine;
    const Launch *launch;
    List loads;   // all, in order
    List modules; // those that are in memory
    List global;  // glibc's global scope
    List search_path, added_folders;
    const char *dll_folder;
    unsigned default_flags;
    Load *last; // the last action's load
    size_t delayed_upto;
} Process;

// Loads the program and its imports.
Process *process_start(Machine *machine, const Launch *launch);
// Returns the action's load, if it made one.
const Load *process_run(Process *process, const Action *action);
// Loads the delay imports of what is in memory, as their first calls would.
void process_run_delayed(Process *process);
// The module that a bare name would get without a search, or NULL.
const Load *process_module(const Process *process, const char *name);
// The file that the search would try at one place; NULL when the cache has no entry.
const char *place_candidate(const Process *process, const Place *place, const char *name);
// The other files of that name along its search, which the winner hides.
List load_hidden(const Process *process, const Load *load);
// The failures under `load` that are nobody else's fault.
List load_root_failures(Context *ctx, const Load *load);
// The load that the action itself asked for.
const Load *load_top(const Load *load);
// The load that found the file.
const Load *load_origin(const Load *load);
// Its file name, in the usual spelling.
const char *load_name(const Load *load);
// Its importer's file name, or who asked for it.
const char *load_needed_by(const Load *load);
const char *outcome_name(Outcome outcome);

#endif
