#include "diagnosis/logs/asides.h"

#include "core/catalog/table.h"
#include "diagnosis/logs/phrases.h"

#include <string.h>

enum { LINES_PER_RELEASE = 1000 }; // a release for each line would take most of the time

static Phrases *signs_of_an_aside(Context *ctx) {
    Phrases *signs = phrases_new(ctx);
    EACH (const Row, row, table_rows(ctx, "log_terms.tsv")) {
        if (str_match(cell(row, "term"), "aside|fell-back")) {
            EACH (const char, pattern, str_split(ctx, cell(row, "phrases"), "|")) {
                phrases_add(signs, pattern, NULL);
            }
        }
    }
    return signs;
}

static void note_sign(void *has_sign, void *meaning, size_t start, size_t end) {
    (void)meaning, (void)start, (void)end;
    *(bool *)has_sign = true;
}

static bool is_aside(Context *ctx, const Phrases *signs, const char *line) {
    Squeezed squeezed = squeeze(ctx, line);
    bool has_sign = false;
    for (size_t at = 0; at < squeezed.length && !has_sign; at++) {
        phrases_find(signs, &squeezed, at, note_sign, &has_sign);
    }
    return has_sign;
}

const char *without_asides(Context *ctx, const char *log) {
    const Phrases *signs = signs_of_an_aside(ctx);
    Context *scratch = ctx_child(ctx);
    char *kept = ctx_alloc(ctx, strlen(log) + 1);
    char *out = kept;
    for (size_t line = 1; *log; line++) {
        size_t length = strcspn(log, "\r\n");
        length += strspn(log + length, "\r\n");
        if (!is_aside(scratch, signs, str_slice(scratch, log, length))) {
            memcpy(out, log, length);
            out += length;
        }
        if (line % LINES_PER_RELEASE == 0) {
            ctx_release(scratch);
        }
        log += length;
    }
    return kept;
}
