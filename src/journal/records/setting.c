// The block brings its own first line end, so that taking it out restores a file that had none.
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

bool profile_read(Context *ctx, const char *path, Profile *profile) {
    Bytes bytes = bytes_of("");
    if (os_lstat(ctx, path).kind != FILE_ABSENT &&
        (!read_head(ctx, path, LARGEST_PROFILE, &bytes) || strlen((const char *)bytes.data) != bytes.size ||
         bytes.size == LARGEST_PROFILE)) {
        return fail(ctx, ERR_BAD_SETTING, _("check that it is a text file that you can read"), _("cannot edit \"%s\""),
                    path);
    }
    const char *text = (const char *)bytes.data;
    // An editor may have dropped the blank first line of a file that held only the block.
    const char *start = str_starts(text, &BLOCK_START[1]) ? text : strstr(text, BLOCK_START);
    const char *block = str_after(start, &BLOCK_START[1]);
    const char *end = block ? strstr(block, BLOCK_END) : NULL;
    if (start && !end) {
        return fail(ctx, ERR_BAD_SETTING, _("delete what is left of that block, then run the command again"),
                    _("cudnnctl's block in \"%s\" has lost its last line"), path);
    }
    *profile = start ? (Profile){str_slice(ctx, text, (size_t)(start - text)),
                                 str_slice(ctx, block, (size_t)(end - block)), end + strlen(BLOCK_END)}
                     : (Profile){text, "", ""};
    return true;
}

const char *profile_text(Context *ctx, const Profile *profile) {
    if (*profile->block) {
        return str_format(ctx, "%s" BLOCK_START "%s" BLOCK_END "%s", profile->above, profile->block, profile->below);
    }
    bool joins_lines = *profile->above && *profile->below && !str_match(profile->above, "*\n");
    return str_format(ctx, "%s%s%s", profile->above, joins_lines ? "\n" : "", profile->below);
}

bool setting_read(Context *ctx, const char *path, Node *node) {
    StoredValue value;
    Profile profile = {0};
    if (is_registry_path(path)) {
        bool readable = os_registry_read(ctx, path, &value);
        *node = value_node(ctx, value);
        return readable;
    }
    bool readable = profile_read(ctx, path, &profile);
    *node = os_lstat(ctx, path).kind == FILE_ABSENT ? (Node){.kind = NODE_ABSENT}
                                                    : (Node){.kind = NODE_BLOCK, .identity = profile.block};
    return readable;
}
