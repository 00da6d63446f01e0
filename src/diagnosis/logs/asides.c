#include "diagnosis/logs/asides.h"

#include "core/catalog/table.h"
#include "diagnosis/logs/phrases.h"

#include <string.h>

enum { LINES_PER_RELEASE = 1000 }; // a release for each line would take most of the time

static Phrases *signs_of_an_aside(Context *ctx, AsideLevel level) {
    Phrases *signs = phrases_new(ctx);
    EACH (const Row, row, table_rows(ctx, "log_terms.tsv")) {
        const char *term = cell(row, "term");
        bool is_logged_error = str_equal(term, "logged-error");
        if (str_match(term, "aside|fell-back|only-cpu-provider") || (is_logged_error && level == ASIDE_LOGGED_ERROR)) {
            EACH (const char, pattern, str_split(ctx, cell(row, "phrases"), "|")) {
                phrases_add(signs, pattern, NULL);
            }
        }
    }
    return signs;
}

typedef struct {
    Squeezed line;
    bool has_sign;
} Search;

// A part of a name, as in get_info, is no sign.
static void note_sign(void *data, void *meaning, size_t start, size_t end) {
    (void)meaning;
    Search *search = data;
    const char *text = search->line.text;
    search->has_sign |= (!start || text[start - 1] != '_') && text[end] != '_';
}

static bool is_aside(Context *ctx, const Phrases *signs, const char *line) {
    // In lower case first, or GetInfo would be two words.
    Search search = {.line = squeeze(ctx, str_lower(ctx, line))};
    for (size_t at = 0; at < search.line.length && !search.has_sign; at++) {
        phrases_find(signs, &search.line, at, note_sign, &search);
    }
    return search.has_sign;
}

const char *without_asides(Context *ctx, const char *log, AsideLevel level) {
    const Phrases *signs = signs_of_an_aside(ctx, level);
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
