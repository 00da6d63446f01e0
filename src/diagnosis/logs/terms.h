// The parts that messages are made of, such as a library's name or a word for "missing", and where a log has them.
#ifndef DIAGNOSIS_LOGS_TERMS_H
#define DIAGNOSIS_LOGS_TERMS_H

#include "core/base/str.h"

// Places are kept only to the nearest cell, so that a term takes a small fraction of the log's size.
enum { CELL_SIZE = 16 };

typedef struct {
    const char *name;
    uint64_t *cells;                // a bit for each cell in which it starts; NULL when the log does not have it
    size_t last_end;                // the position after the latest one, while the log is being read
    const struct Pairing *pairings; // in which it comes second
} Term;
typedef LIST_OF(Term) TermList;

typedef struct {
    Context *ctx;
    TermList all;
    size_t cell_count;
} Terms;

// All of data/log_terms.tsv, none of them seen yet in a log of that length.
Terms terms_new(Context *ctx, size_t length);
// The name is one of that table's.
Term *term_named(const Terms *terms, const char *name);

void term_mark(const Terms *terms, Term *term, size_t start, size_t end);
bool term_is_seen(const Term *term);
bool terms_have(const Terms *terms, const char *name);
// Whether the latest one ends at most `reach` bytes before that position.
bool term_precedes(const Term *term, size_t at, size_t reach);
// Whether one starts within about `reach` bytes of that cell, on either side.
bool term_is_near(const Terms *terms, const Term *term, size_t cell, size_t reach);
// The first cell from `cell` on that has it, or else the number of cells.
size_t term_next_cell(const Terms *terms, const Term *term, size_t cell);

#endif
