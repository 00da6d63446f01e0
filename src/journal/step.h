// One path going from one state to another: all that a change is made of.
#ifndef JOURNAL_STEP_H
#define JOURNAL_STEP_H

#include "base/json.h"
#include "os/files.h"

// A tree is a folder that moves whole and is known by the hash of this file in it.
#define TREE_MANIFEST "manifest.json"

typedef enum { NODE_ABSENT, NODE_FILE, NODE_LINK, NODE_FOLDER, NODE_TREE, NODE_VALUE, NODE_BLOCK, NODE_OTHER } NodeKind;

typedef struct {
    NodeKind kind;
    const char *identity; // a file's or manifest's SHA-256, a link's target, or a setting (setting.h)
    uint64_t size;
} Node;

typedef struct {
    const char *path;
    Node before, after;
    // Where `after` comes from. Only applying needs these, so they are not stored.
    const char *source;
    Bytes content; // for a file with no source
    unsigned mode;
    bool may_hard_link;
} Step;

// What is at `path` now. A folder is read as a tree when `as_tree` is set.
MUST_CHECK bool node_read(Context *ctx, const char *path, bool as_tree, Node *node);
bool node_equal(Node a, Node b);
bool step_is_tree(const Step *step);
// "add", "replace" or "remove", going forwards or backwards.
const char *step_action(const Step *step, bool backwards);

json_t *step_to_json(const Step *step);
// NULL when the record is damaged.
Step *step_from_json(Context *ctx, const json_t *record);

#endif
