#include "diagnosis/logs/signatures.h"

#include "core/catalog/table.h"
#include "diagnosis/logs/log_text.h"

#include <assert.h>
#include <string.h>

// Terms count as close together when they are in the same stretch of text, or in neighbouring ones.
enum { STRETCH = 400, MOST_TERMS = 128, BUCKETS = 1 << 16, SCORE_STEP = 3, MOST_NUMBERS = 10000 };

typedef struct {
    uint64_t words[MOST_TERMS / 64];
} TermSet;
typedef LIST_OF(TermSet) TermSetList;

typedef struct Phrase {
    const struct Phrase *next;
    const char *text;
    size_t term;
} Phrase;

typedef struct {
    const Row *row;
    TermSetList needed; // one term of each set
    TermSet excluded;
    bool matched;
} Signature;
typedef LIST_OF(Signature) SignatureList;

typedef struct {
    Context *ctx;
    StringList terms;
    SignatureList signatures;
    const Phrase **buckets; // by a phrase's first three bytes
    size_t status_term;
    int numbers_left; // looking one up is slow, and a log repeats the same few
    LogReading reading;
} Scanner;

static void include(TermSet *set, size_t term) {
    set->words[term / 64] |= (uint64_t)1 << term % 64;
}

static bool overlap(const TermSet *a, const TermSet *b) {
    return (a->words[0] & b->words[0]) || (a->words[1] & b->words[1]);
}

static size_t bucket_of(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    return (size_t)((bytes[0] * 1031U + bytes[1]) * 37U + bytes[2]) % BUCKETS;
}

static size_t term_number(const Scanner *scanner, const char *name) {
    size_t number = 0;
    while (number < scanner->terms.count && !str_equal(scanner->terms.items[number], name)) {
        number++;
    }
    assert(number < scanner->terms.count && number < MOST_TERMS);
    return number;
}

static void learn_terms(Scanner *scanner) {
    Context *ctx = scanner->ctx;
    scanner->buckets = ctx_alloc(ctx, BUCKETS * sizeof *scanner->buckets);
    EACH (const Row, row, table_rows(ctx, "log_terms.tsv")) {
        str_add_once(ctx, &scanner->terms, cell(row, "term"));
        EACH (const char, text, str_split(ctx, log_squeeze(ctx, cell(row, "phrases")), "|")) {
            Phrase *phrase = NEW(ctx, Phrase);
            *phrase = (Phrase){scanner->buckets[bucket_of(text)], text, term_number(scanner, cell(row, "term"))};
            scanner->buckets[bucket_of(text)] = phrase;
        }
    }

    scanner->status_term = term_number(scanner, "status-number");
}

static void learn_signatures(Scanner *scanner) {
    Context *ctx = scanner->ctx;
    EACH (const Row, row, table_rows(ctx, "log_signatures.tsv")) {
        Signature *signature = NEW(ctx, Signature);
        signature->row = row;
        EACH (const char, word, str_split(ctx, cell(row, "terms"), " ")) {
            TermSet *set = &signature->excluded;
            if (*word != '!') {
                set = NEW(ctx, TermSet);
                list_add(ctx, &signature->needed, set);
            }
            EACH (const char, name, str_split(ctx, word, "!/")) {
                include(set, term_number(scanner, name));
            }
        }
        list_add(ctx, &scanner->signatures, signature);
    }
}

// What follows the phrase, or NULL when the text does not start with it.
static const char *after_phrase(const char *text, const char *phrase) {
    for (; *phrase; text++, phrase++) {
        if (*text != *phrase && !(*phrase == '#' && is_digit(*text))) {
            return NULL;
        }
    }
    return text;
}

static void scan_stretch(Scanner *scanner, const char *text, size_t length, TermSet *seen);

// "CUDNN failure 4000" counts as if the status had been named. cuDNN 8's numbers are all below 9's.
static void read_status_number(Scanner *scanner, const char *after, TermSet *seen) {
    after = str_or(after_phrase(after, "code"), after);
    for (int skipped = 0; skipped < 3 && *after && strchr(":=(#[", *after); skipped++) {
        after++;
    }

    size_t digits = strspn(after, "0123456789");
    if (!digits) {
        return;
    }

    scanner->numbers_left--;
    if (*after == '0') {
        return;
    }

    EACH (const Row, row, table_rows(scanner->ctx, "statuses.tsv")) {
        const char *number = cell(row, digits > 2 ? "cudnn9" : "cudnn8");
        if (number && after_phrase(after, number) == after + digits) {
            const char *name = log_squeeze(scanner->ctx, cell(row, "name"));
            str_add_once(scanner->ctx, &scanner->reading.statuses, cell(row, "name"));
            scan_stretch(scanner, name, strlen(name), seen);
        }
    }
}

static void scan_stretch(Scanner *scanner, const char *text, size_t length, TermSet *seen) {
    for (const char *at = text; at < text + length && at[1]; at++) {
        for (const Phrase *phrase = scanner->buckets[bucket_of(at)]; phrase; phrase = phrase->next) {
            const char *after = after_phrase(at, phrase->text);
            if (after) {
                include(seen, phrase->term);
            }
            if (after && phrase->term == scanner->status_term && scanner->numbers_left > 0) {
                read_status_number(scanner, after, seen);
            }
        }
    }
}

static void suspect(Scanner *scanner, FindingCode code, int score) {
    EACH (Suspect, known, scanner->reading.suspects) {
        if (known->code == code) {
            if (score > known->score) {
                known->score = score;
            }
            return;
        }
    }
    Suspect *added = NEW(scanner->ctx, Suspect);
    *added = (Suspect){code, score};
    list_add(scanner->ctx, &scanner->reading.suspects, added);
}

// Needed terms are looked for in `near`, and excluded ones in `around`, so that a stretch's edge cannot hide them.
static void judge_stretch(Scanner *scanner, const TermSet *near, const TermSet *around) {
    EACH (Signature, signature, scanner->signatures) {
        bool matches = !signature->matched && !overlap(&signature->excluded, around);
        for (size_t i = 0; matches && i < signature->needed.count; i++) {
            matches = overlap(signature->needed.items[i], near);
        }
        signature->matched |= matches;
    }
}

static TermSet united(TermSet a, TermSet b) {
    return (TermSet){{a.words[0] | b.words[0], a.words[1] | b.words[1]}};
}

static int by_score(const void *a, const void *b) {
    const Suspect *first = *(Suspect *const *)a;
    const Suspect *second = *(Suspect *const *)b;
    if (first->score != second->score) {
        return second->score - first->score;
    }
    return strcmp(code_name(first->code), code_name(second->code));
}

LogReading log_read(Context *ctx, const char *text) {
    Scanner scanner = {.ctx = ctx, .numbers_left = MOST_NUMBERS};
    learn_terms(&scanner);
    learn_signatures(&scanner);

    const char *squeezed = log_squeeze(ctx, text);
    size_t length = strlen(squeezed);
    TermSet recent[4] = {{{0}}};
    for (size_t at = 0; at < length + 2 * STRETCH; at += STRETCH) {
        memmove(recent, recent + 1, 3 * sizeof *recent);
        recent[3] = (TermSet){{0}};
        if (at < length) {
            scan_stretch(&scanner, squeezed + at, length - at < STRETCH ? length - at : STRETCH, &recent[3]);
        }
        TermSet near = united(recent[1], recent[2]);
        TermSet around = united(near, united(recent[0], recent[3]));
        judge_stretch(&scanner, &near, &around);
    }

    EACH (const Signature, signature, scanner.signatures) {
        if (!signature->matched) {
            continue;
        }
        int score = version_parse(cell(signature->row, "weight")).part[0];
        EACH (const char, code, str_split(ctx, cell(signature->row, "causes"), " ")) {
            suspect(&scanner, code_named(code), score);
            score -= SCORE_STEP;
            scanner.reading.any_error |= str_equal(cell(signature->row, "any_error"), "yes");
        }
    }
    list_sort(scanner.reading.suspects, by_score);
    return scanner.reading;
}
