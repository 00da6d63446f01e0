#include "project/pin.h"

#include <string.h>

enum { PIN_FORMAT = 1, LARGEST_PIN = 64 * 1024 };

bool word_is_cuda(const char *word) {
    return str_match(word, "cuda@*|cuda-*|cuda#*");
}

static bool read_words(Context *ctx, const char *path, List pieces, List *words) {
    EACH (const char, word, pieces) {
        bool is_cuda;
        if (!wanted_version(ctx, word, &is_cuda).count) {
            return fail(ctx, ERR_BAD_PIN, _("write versions such as 9.5, 8.9+cuda11 or cuda@12.6"),
                        _("\"%s\" in \"%s\" is not a version"), word, path);
        }
        list_add(ctx, words, word);
    }
    return true;
}

bool pin_read(Context *ctx, const char *path, List *words) {
    if (os_stat(ctx, path).size > LARGEST_PIN) {
        return fail(ctx, ERR_BAD_PIN, _("delete it, and pin again with: cudnnctl use VERSION"),
                    _("\"%s\" is too large to be a pin"), path);
    }

    EACH (const char, line, str_split(ctx, read_text(ctx, path, LARGEST_PIN), "\r\n")) {
        List pieces = str_split(ctx, str_slice(ctx, line, strcspn(line, "#")), " \t,\"'");
        if (str_match(list_at(pieces, 0), "format")) {
            if (version_parse(list_at(pieces, 1)).part[0] > PIN_FORMAT) {
                return fail(ctx, ERR_NEWER_FORMAT, _("update cudnnctl"), _("\"%s\" was written by a newer cudnnctl"),
                            path);
            }
        } else if (!read_words(ctx, path, pieces, words)) {
            return false;
        }
    }
    return true;
}

const char *pin_text(Context *ctx, List words, const char *word) {
    List kept = {0};
    EACH (const char, other, words) {
        if (word_is_cuda(other) != word_is_cuda(word)) {
            list_add(ctx, &kept, other);
        }
    }

    // cuDNN comes before CUDA.
    size_t position = word_is_cuda(word) ? kept.count : 0;
    return str_format(ctx, "# The versions that `cudnnctl run` and `env` give this project.\nformat %d\n%s\n",
                      PIN_FORMAT, str_join(ctx, list_with(ctx, kept, position, word), "\n"));
}
