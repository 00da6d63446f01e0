#include "project/pin.h"

#include "core/os/failure.h"

#include <string.h>

enum { PIN_FORMAT = 1, LARGEST_PIN = 64 * 1024 };

bool word_is_cuda(const char *word) {
    return str_match(word, "cuda@*|cuda-*|cuda#*");
}

static Error read_words(Context *ctx, const char *path, StringList pieces, StringList *words) {
    EACH (const char, word, pieces) {
        bool is_cuda;
        if (!wanted_version(ctx, word, &is_cuda).count) {
            return (Error){ERR_BAD_PIN, str_format(ctx, _("\"%s\" in \"%s\" is not a version"), word, path),
                           _("write versions such as 9.5, 8.9+cuda11 or cuda@12.6")};
        }
        list_add(ctx, words, word);
    }
    return (Error){0};
}

Error pin_try_read(Context *ctx, const char *path, StringList *words) {
    if (os_stat(ctx, path).size > LARGEST_PIN) {
        return (Error){ERR_BAD_PIN, str_format(ctx, _("\"%s\" is too large to be a pin"), path),
                       _("delete it, and pin again with: cudnnctl use VERSION")};
    }

    EACH (const char, line, str_split(ctx, read_text(ctx, path, LARGEST_PIN), "\r\n")) {
        StringList pieces = str_split(ctx, str_slice(ctx, line, strcspn(line, "#")), " \t,\"'");
        if (str_match(list_at(pieces, 0), "format")) {
            if (version_parse(list_at(pieces, 1)).part[0] > PIN_FORMAT) {
                return (Error){ERR_NEWER_FORMAT, str_format(ctx, _("\"%s\" was written by a newer cudnnctl"), path),
                               _("update cudnnctl")};
            }
            continue;
        }
        Error error = read_words(ctx, path, pieces, words);
        if (error.code) {
            return error;
        }
    }
    return (Error){0};
}

bool pin_read(Context *ctx, const char *path, StringList *words) {
    Error error = pin_try_read(ctx, path, words);
    if (error.code) {
        return record_failure(ctx, error);
    }
    return true;
}

const char *pin_text(Context *ctx, StringList words, const char *word) {
    StringList kept = {0};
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
