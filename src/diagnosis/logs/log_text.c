#include "diagnosis/logs/log_text.h"

#include "core/os/files.h"

#include <string.h>

enum { ESCAPE = 27, LONGEST_LOGGED_PATH = 400, MOST_PATHS_TRIED = 300 };

static const char *skip_colour_code(const char *at) {
    if (at[1] != '[') {
        return at + 1;
    }
    at += 2 + strspn(at + 2, "0123456789;:?");
    return at + (*at != '\0');
}

char *log_decode(Context *ctx, Bytes bytes) {
    char *text = decode_text_past_nuls(ctx, bytes);
    char *out = text;
    for (const char *at = text; *at;) {
        if (*at == ESCAPE) {
            at = skip_colour_code(at);
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
    return text;
}

char *log_squeeze(Context *ctx, const char *text) {
    char *squeezed = ctx_alloc(ctx, strlen(text) + 1);
    char *out = squeezed;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        // No-break spaces come from web pages, and box lines from tracebacks that are drawn in a frame.
        if (at[0] == 0xC2 && at[1] == 0xA0) {
            at++;
        } else if (at[0] == 0xE2 && at[1] == 0x94 && at[2]) {
            at += 2;
        } else if (*at > ' ') {
            *out++ = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        }
    }
    return squeezed;
}

// Paths may hold spaces, so each possible start is tried. Network paths are never touched.
static const char *existing_path(Machine *machine, const char *before) {
    for (const char *at = before; *at; at++) {
        bool starts = machine->windows_folder ? at[1] == ':' && (at[2] == '\\' || at[2] == '/') && path_is_windows(at)
                                              : *at == '/' && (at == before || strchr(" \"'(:=[`\n", at[-1]));
        const char *path =
            starts ? path_clean(machine->ctx, str_join(machine->ctx, str_split(machine->ctx, at, "\r\n"), "")) : NULL;
        if (machine_is_file(machine, path) || machine_is_folder(machine, path)) {
            return path;
        }
    }
    return NULL;
}

static const Target *target_in(Machine *machine, const char *text) {
    static const struct {
        const char *marker;
        int levels_up;
    } clues[] = {{"site-packages", 2},
                 {"dist-packages", 3},
                 {"runtimes", 1},
                 {".exe", 0},
                 {"onnxruntime_providers_cuda.dll", 1}};
    Context *ctx = machine->ctx;
    for (size_t i = 0; i < COUNT_OF(clues); i++) {
        const char *end = text;
        for (int tried = 0; tried < MOST_PATHS_TRIED && (end = str_after(end, clues[i].marker)); tried++) {
            size_t length = end - text < LONGEST_LOGGED_PATH ? (size_t)(end - text) : LONGEST_LOGGED_PATH;
            const char *path = existing_path(machine, str_slice(ctx, end - length, length));
            for (int up = clues[i].levels_up + (i == 0 && !machine->windows_folder); path && up > 0; up--) {
                path = path_parent(ctx, path);
            }
            const Target *target = target_at(machine, path);
            if (target) {
                Target *named = NEW(ctx, Target);
                *named = *target;
                named->reason = CHOSEN_BY_LOG;
                return named;
            }
        }
    }
    return NULL;
}

// A line may have been wrapped in the middle of the very word that is looked for.
const Target *log_target(Machine *machine, const char *text) {
    const Target *target = target_in(machine, text);
    char *joined = target ? NULL : ctx_alloc(machine->ctx, strlen(text) + 1);
    for (char *out = joined; out && *text; text++) {
        if (*text != '\r' && *text != '\n') {
            *out++ = *text;
        }
    }
    return target ? target : target_in(machine, joined);
}
