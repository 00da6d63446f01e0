#include "diagnosis/logs/parts.h"

#include "core/catalog/table.h"
#include "diagnosis/logs/majors.h"
#include "diagnosis/logs/pairings.h"
#include "diagnosis/logs/statuses.h"

enum {
    CALL_REACH = 200,  // from the mention of a library to its status
    DEMAND_REACH = 24, // from a word such as "requires" to a capability
    TELLING_TEXT = 24, // a status's text of this length is not mistaken for another library's
};

typedef enum {
    MEANS_TERM,
    MEANS_THING,
    MEANS_NOTHING,
    MEANS_NO_HARM,
    MEANS_CAPABILITY,
    MEANS_LOADED_CUDNN,
    MEANS_WANTED_CUDNN,
    MEANS_STATUS_NUMBER,
    MEANS_STATUS_TEXT
} MeaningKind;

// Of a phrase.
typedef struct {
    MeaningKind kind;
    Term *term;                 // for a status, the one that mentions its library
    LibraryStatusList statuses; // that a number may stand for
    LibraryStatus *status;      // that a text stands for
} Meaning;

typedef struct {
    const Meaning *meaning;
    size_t start, end;
} StatusText;

typedef struct {
    Context *ctx;
    Squeezed log;
    Phrases *words;
    Phrases *statuses; // looked for second, since they may start with the very word that they depend on
    LogParts parts;
    Capabilities capabilities;
    Majors majors;
    Term *cuda_call, *demand, *required_capability;
    size_t resume_at; // after a phrase that means nothing
    Term *thing;      // the longest that starts at the position being read
    size_t thing_end;
    StatusText unclaimed; // the last text of a CUDA status that no mention of CUDA came before
} Reader;

static Meaning *new_meaning(Context *ctx, Meaning meaning) {
    Meaning *copy = NEW(ctx, Meaning);
    *copy = meaning;
    return copy;
}

// Also teaches the texts of the library's statuses.
static Meaning status_number_meaning(Reader *reader, const char *library) {
    Context *ctx = reader->ctx;
    Term *call = term_named(&reader->parts.terms, str_format(ctx, "%s-call", library));
    LibraryStatusList statuses = statuses_of(ctx, library);
    EACH (LibraryStatus, status, statuses) {
        if (status->text) {
            Meaning text = {.kind = MEANS_STATUS_TEXT, .term = call, .status = status};
            phrases_add(reader->statuses, status->text, new_meaning(ctx, text));
        }
    }
    return (Meaning){.kind = MEANS_STATUS_NUMBER, .term = call, .statuses = statuses};
}

static Meaning row_meaning(Reader *reader, const Row *row) {
    const char *role = cell(row, "role");
    if (!role) {
        return (Meaning){.kind = MEANS_TERM, .term = term_named(&reader->parts.terms, cell(row, "term"))};
    }
    if (str_equal(role, "thing")) {
        return (Meaning){.kind = MEANS_THING, .term = term_named(&reader->parts.terms, cell(row, "term"))};
    }
    if (str_equal(role, "skip")) {
        return (Meaning){.kind = MEANS_NOTHING};
    }
    if (str_equal(role, "harmless")) {
        return (Meaning){.kind = MEANS_NO_HARM, .term = term_named(&reader->parts.terms, cell(row, "term"))};
    }
    if (str_equal(role, "loaded")) {
        return (Meaning){.kind = MEANS_LOADED_CUDNN};
    }
    if (str_equal(role, "wanted")) {
        return (Meaning){.kind = MEANS_WANTED_CUDNN};
    }
    if (str_equal(role, "capability")) {
        return (Meaning){.kind = MEANS_CAPABILITY};
    }
    return status_number_meaning(reader, role);
}

static void learn_row(Reader *reader, const Row *row) {
    Context *ctx = reader->ctx;
    const Terms *terms = &reader->parts.terms;
    StringList patterns = str_split(ctx, str_or(cell(row, "phrases"), ""), "|");
    if (str_equal(cell(row, "role"), "pair")) {
        EACH (const char, pattern, patterns) {
            pairing_add(terms, pattern, term_named(terms, cell(row, "term")));
        }
        return;
    }

    Meaning *meaning = new_meaning(ctx, row_meaning(reader, row));
    Phrases *phrases = meaning->kind == MEANS_STATUS_NUMBER ? reader->statuses : reader->words;
    EACH (const char, pattern, patterns) {
        phrases_add(phrases, pattern, meaning);
    }
}

static void learn_phrases(Reader *reader) {
    Context *ctx = reader->ctx;
    reader->words = phrases_new(ctx);
    reader->statuses = phrases_new(ctx);
    EACH (const Row, row, table_rows(ctx, "log_terms.tsv")) {
        learn_row(reader, row);
    }

    reader->cuda_call = term_named(&reader->parts.terms, "cuda-call");
    reader->demand = term_named(&reader->parts.terms, "demand");
    reader->required_capability = term_named(&reader->parts.terms, "required-capability");
}

typedef struct {
    Context *ctx;
    TermList terms;
} NameReader;

static void collect_term(void *reader, void *meaning, size_t start, size_t end) {
    (void)start, (void)end;
    NameReader *name = reader;
    const Meaning *found = meaning;
    if (found->kind == MEANS_TERM && !list_has(name->terms, found->term)) {
        list_add(name->ctx, &name->terms, found->term);
    }
}

static TermList terms_in_name(const Reader *reader, const char *name) {
    NameReader collected = {.ctx = reader->ctx};
    Squeezed squeezed = squeeze(reader->ctx, name);
    for (size_t at = 0; at < squeezed.length; at++) {
        phrases_find(reader->words, &squeezed, at, collect_term, &collected);
    }
    return collected.terms;
}

// A number or a text counts as if the status had been named.
static void mark_status(Reader *reader, LibraryStatus *status, size_t start, size_t end) {
    if (!status->terms.count) {
        status->terms = terms_in_name(reader, status->name);
    }
    EACH (Term, term, status->terms) {
        term_mark(&reader->parts.terms, term, start, end);
    }
}

static void read_status_number(Reader *reader, const Meaning *meaning, size_t start, size_t end) {
    if (!term_precedes(meaning->term, start, CALL_REACH)) {
        return;
    }
    LibraryStatus *status = status_numbered_at(meaning->statuses, &reader->log, end);
    if (!status) {
        return;
    }

    if (!status->was_numbered) {
        status->was_numbered = true;
        str_add_once(reader->ctx, &reader->parts.statuses, status->name);
    }
    mark_status(reader, status, start, end);
}

// Any program may say "invalid argument". Many report each of NVIDIA's libraries as "CUDA".
static void read_status_text(Reader *reader, const Meaning *meaning, size_t start, size_t end) {
    bool is_telling = end - start >= TELLING_TEXT && term_precedes(reader->cuda_call, start, CALL_REACH);
    if (is_telling || term_precedes(meaning->term, start, CALL_REACH)) {
        mark_status(reader, meaning->status, start, end);
    } else if (meaning->term == reader->cuda_call) {
        reader->unclaimed = (StatusText){meaning, start, end};
    }
}

// CUDA may also be named later in the clause, as in "unknown error in cudaMalloc".
static void claim_status_text(Reader *reader, size_t at) {
    StatusText text = reader->unclaimed;
    if (!text.meaning || at < text.end || text.meaning->term->last_end <= at) {
        return;
    }
    if (at <= text.end + CALL_REACH && is_one_clause(&reader->log, text.end, at)) {
        mark_status(reader, text.meaning->status, text.start, text.end);
    }
    reader->unclaimed.meaning = NULL;
}

static void pass_over(Reader *reader, size_t start, size_t end) {
    if (reader->resume_at <= start) {
        reader->resume_at = end;
    }
}

// A line that ends in "cuda", before one that starts with "RuntimeError", does not name CUDA's run-time.
static void read_thing(Reader *reader, Term *thing, size_t start, size_t end) {
    bool is_longest = !reader->thing || end > reader->thing_end;
    if (is_longest && is_one_clause(&reader->log, start + 1, end - 1)) {
        reader->thing = thing;
        reader->thing_end = end;
    }
}

static void read_phrase(void *data, void *found, size_t start, size_t end) {
    Reader *reader = data;
    const Meaning *meaning = found;
    switch (meaning->kind) {
    case MEANS_TERM:
        mark_with_pairings(&reader->parts.terms, &reader->log, meaning->term, start, end);
        break;
    case MEANS_THING:
        read_thing(reader, meaning->term, start, end);
        break;
    case MEANS_NOTHING:
        pass_over(reader, start, end);
        break;
    case MEANS_NO_HARM:
        str_add_once(reader->ctx, &reader->parts.harmless, meaning->term->name);
        pass_over(reader, start, end);
        break;
    case MEANS_LOADED_CUDNN:
        add_major(&reader->majors.loaded, &reader->log, end);
        break;
    case MEANS_WANTED_CUDNN:
        add_major(&reader->majors.wanted, &reader->log, end);
        break;
    case MEANS_CAPABILITY:
        if (read_capability(&reader->capabilities, &reader->log, start, end,
                            term_precedes(reader->demand, start, DEMAND_REACH))) {
            term_mark(&reader->parts.terms, reader->required_capability, start, end);
        }
        break;
    case MEANS_STATUS_NUMBER:
        read_status_number(reader, meaning, start, end);
        break;
    case MEANS_STATUS_TEXT:
        read_status_text(reader, meaning, start, end);
        break;
    }
}

static void read_at(Reader *reader, size_t at) {
    reader->thing = NULL;
    phrases_find(reader->words, &reader->log, at, read_phrase, reader);
    if (reader->thing) {
        mark_with_pairings(&reader->parts.terms, &reader->log, reader->thing, at, reader->thing_end);
    }
    claim_status_text(reader, at);
    phrases_find(reader->statuses, &reader->log, at, read_phrase, reader);
}

static void conclude(const Terms *terms, const char *name) {
    term_mark(terms, term_named(terms, name), 0, 0);
}

// A path may be that of the computer that built the program, so a loader's own words outrank it.
static System shown_system(const Terms *terms) {
    bool is_windows = terms_have(terms, "windows-loader");
    bool is_linux = terms_have(terms, "linux-loader");
    if (!is_windows && !is_linux) {
        is_windows = terms_have(terms, "windows-path");
        is_linux = terms_have(terms, "linux-path");
    }

    if (is_windows == is_linux) {
        return SYSTEM_UNKNOWN;
    }
    return is_windows ? SYSTEM_WINDOWS : SYSTEM_LINUX;
}

LogParts log_parts(Context *ctx, const char *text) {
    Reader reader = {.ctx = ctx, .log = squeeze(ctx, text)};
    reader.parts.terms = terms_new(ctx, reader.log.length);
    learn_phrases(&reader);

    for (size_t at = 0; at < reader.log.length; at++) {
        if (at >= reader.resume_at) {
            read_at(&reader, at);
        }
    }

    const Terms *terms = &reader.parts.terms;
    conclude(terms, "any-log");
    reader.parts.system = shown_system(terms);
    if (reader.parts.system != SYSTEM_UNKNOWN) {
        conclude(terms, reader.parts.system == SYSTEM_WINDOWS ? "on-windows" : "on-linux");
    }

    reader.parts.age = gpu_age(reader.capabilities, terms_have(terms, "older-model"), terms_have(terms, "newer-model"));
    if (reader.parts.age != GPU_AGE_UNKNOWN) {
        conclude(terms, reader.parts.age == GPU_IS_OLDER ? "older-gpu" : "newer-gpu");
    }

    Majors majors = reader.majors;
    if (majors.loaded && majors.wanted && !(majors.loaded & majors.wanted)) {
        conclude(terms, "other-major");
    } else if (majors.loaded && majors.loaded == majors.wanted) {
        conclude(terms, "same-major");
    }
    return reader.parts;
}
