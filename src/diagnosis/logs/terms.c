#include "diagnosis/logs/terms.h"

#include "core/catalog/table.h"

#include <assert.h>

enum { WORD_BITS = 64 };

static Term *find_term(const Terms *terms, const char *name) {
    EACH (Term, term, terms->all) {
        if (str_equal(term->name, name)) {
            return term;
        }
    }
    return NULL;
}

Terms terms_new(Context *ctx, size_t length) {
    Terms terms = {.ctx = ctx, .cell_count = length / CELL_SIZE + 1};
    EACH (const Row, row, table_rows(ctx, "log_terms.tsv")) {
        if (!find_term(&terms, cell(row, "term"))) {
            Term *term = NEW(ctx, Term);
            term->name = cell(row, "term");
            list_add(ctx, &terms.all, term);
        }
    }
    return terms;
}

Term *term_named(const Terms *terms, const char *name) {
    Term *term = find_term(terms, name);
    assert(term);
    return term;
}

void term_mark(const Terms *terms, Term *term, size_t start, size_t end) {
    if (!term->cells) {
        term->cells = ctx_alloc(terms->ctx, (terms->cell_count / WORD_BITS + 1) * sizeof *term->cells);
    }
    size_t cell = start / CELL_SIZE;
    term->cells[cell / WORD_BITS] |= (uint64_t)1 << cell % WORD_BITS;
    term->last_end = end;
}

bool term_is_seen(const Term *term) {
    return term->cells != NULL;
}

bool terms_have(const Terms *terms, const char *name) {
    return term_is_seen(term_named(terms, name));
}

bool term_precedes(const Term *term, size_t at, size_t reach) {
    return term_is_seen(term) && at <= term->last_end + reach;
}

// The first cell that has the term, or `end`.
static size_t first_cell(const Term *term, size_t cell, size_t end) {
    while (term->cells && cell < end) {
        uint64_t rest = term->cells[cell / WORD_BITS] >> cell % WORD_BITS;
        if (rest & 1) {
            return cell;
        }
        cell += rest ? 1 : WORD_BITS - cell % WORD_BITS;
    }
    return end;
}

bool term_is_near(const Terms *terms, const Term *term, size_t cell, size_t reach) {
    size_t cells = reach / CELL_SIZE;
    size_t start = cell > cells ? cell - cells : 0;
    size_t end = cell + cells < terms->cell_count ? cell + cells + 1 : terms->cell_count;
    return first_cell(term, start, end) < end;
}

size_t term_next_cell(const Terms *terms, const Term *term, size_t cell) {
    return first_cell(term, cell, terms->cell_count);
}
