// BLOCK_START begins with a newline of its own, so that taking the block out restores a file that did not end in one.
#include "journal/records/setting.h"

#include <string.h>

#define BLOCK_START "\n# >>> cudnnctl >>>\n"
#define BLOCK_END "# <<< cudnnctl <<<\n"

enum { LARGEST_PROFILE = 4 * 1024 * 1024 };

bool is_registry_path(const char *path) {
    return str_match(path, USER_VARIABLES "\\?*|" MACHINE_VARIABLES "\\?*");
}

bool step_is_setting(const Step *step) {
    return is_registry_path(step->path) || step->before.kind == NODE_BLOCK || step->after.kind == NODE_BLOCK;
}

Node value_node(Context *ctx, StoredValue value) {
    if (!value.text) {
        return (Node){.kind = NODE_ABSENT};
    }
    return (Node){.kind = NODE_VALUE,
                  .identity = str_format(ctx, "%s%s", value.expands ? VALUE_EXPANDING : VALUE_PLAIN, value.text)};
}

StoredValue node_value(Node node) {
    return (StoredValue){str_after(node.identity, ":"), str_starts(node.identity, VALUE_EXPANDING)};
}

const char *setting_text(Node node) {
    if (node.kind == NODE_VALUE) {
        return node_value(node).text;
    }
    return node.kind == NODE_BLOCK ? node.identity : NULL;
}

// An absent file is empty. NULL for one that cannot be read, or could not be written back whole.
static const char *read_editable_text(Context *ctx, const char *path) {
    if (os_lstat(ctx, path).kind == FILE_ABSENT) {
        return "";
    }
    Bytes bytes;
    if (!read_head(ctx, path, LARGEST_PROFILE, &bytes)) {
        return NULL;
    }

    const char *text = (const char *)bytes.data;
    bool has_nul = strlen(text) != bytes.size;
    if (has_nul || bytes.size == LARGEST_PROFILE) {
        return NULL;
    }
    return text;
}

// Returns false if the block has no last line.
static bool split_profile(Context *ctx, const char *text, Profile *profile) {
    const char *first_line = &BLOCK_START[1];
    const char *start = strstr(text, BLOCK_START);
    // An editor may have dropped the blank first line of a file that held only the block.
    if (str_starts(text, first_line)) {
        start = text;
    }
    if (!start) {
        *profile = (Profile){.above = text, .block = "", .below = ""};
        return true;
    }

    const char *block = str_after(start, first_line);
    const char *end = strstr(block, BLOCK_END);
    if (!end) {
        return false;
    }
    *profile = (Profile){.above = str_slice(ctx, text, (size_t)(start - text)),
                         .block = str_slice(ctx, block, (size_t)(end - block)),
                         .below = end + strlen(BLOCK_END)};
    return true;
}

bool profile_read(Context *ctx, const char *path, Profile *profile) {
    const char *text = read_editable_text(ctx, path);
    if (!text) {
        return fail(ctx, ERR_BAD_SETTING, _("check that it is a text file that you can read"), _("cannot edit \"%s\""),
                    path);
    }
    if (!split_profile(ctx, text, profile)) {
        return fail(ctx, ERR_BAD_SETTING, _("delete what is left of that block, then run the command again"),
                    _("cudnnctl's block in \"%s\" has lost its last line"), path);
    }
    return true;
}

const char *profile_block(Context *ctx, const char *path) {
    const char *text = read_editable_text(ctx, path);
    Profile profile;
    if (!text || !split_profile(ctx, text, &profile)) {
        return NULL;
    }
    return profile.block;
}

const char *profile_text(Context *ctx, const Profile *profile) {
    if (*profile->block) {
        return str_format(ctx, "%s" BLOCK_START "%s" BLOCK_END "%s", profile->above, profile->block, profile->below);
    }
    bool joins_lines = *profile->above && *profile->below && !str_match(profile->above, "*\n");
    return str_format(ctx, "%s%s%s", profile->above, joins_lines ? "\n" : "", profile->below);
}

bool setting_read(Context *ctx, const char *path, Node *node) {
    if (is_registry_path(path)) {
        StoredValue value;
        bool readable = os_registry_read(ctx, path, &value);
        *node = value_node(ctx, value);
        return readable;
    }

    Profile profile = {0};
    bool readable = profile_read(ctx, path, &profile);
    if (os_lstat(ctx, path).kind == FILE_ABSENT) {
        *node = (Node){.kind = NODE_ABSENT};
    } else {
        *node = (Node){.kind = NODE_BLOCK, .identity = profile.block};
    }
    return readable;
}
