#include "diagnosis/logs/signatures.h"

#include "core/base/version.h"
#include "core/catalog/table.h"
#include "diagnosis/logs/ages.h"
#include "diagnosis/logs/asides.h"
#include "diagnosis/logs/log_text.h"
#include "diagnosis/logs/parts.h"

#include <assert.h>
#include <string.h>

enum {
    SAME_MESSAGE = 200, // bytes between two terms
    NEIGHBOURING_MESSAGE = 450,
    NEIGHBOUR_PENALTY = 15,
    SCORE_STEP = 3,     // from one of a row's causes to the next
    WIDEST_MARGIN = 25, // a suspect further than this behind the first is only noise beside it
    LEAST_TELLING = 30, // a lower score is only a guess
};

// One word of a row: any of its terms will do.
typedef struct {
    TermList terms;
    bool is_forbidden;
    bool is_anywhere;
} Condition;
typedef LIST_OF(Condition) ConditionList;

typedef enum { MATCH_NONE, MATCH_LOOSE, MATCH_CLOSE } Match;

static ConditionList conditions_of(const Terms *terms, const Row *row) {
    Context *ctx = terms->ctx;
    ConditionList conditions = {0};
    EACH (const char, word, str_split(ctx, cell(row, "terms"), " ")) {
        Condition *condition = NEW(ctx, Condition);
        condition->is_forbidden = strchr(word, '!') != NULL;
        condition->is_anywhere = strchr(word, '@') != NULL;
        EACH (const char, name, str_split(ctx, word, "!@/")) {
            Term *term = term_named(terms, name);
            if (term_is_seen(term)) {
                list_add(ctx, &condition->terms, term);
            }
        }
        list_add(ctx, &conditions, condition);
    }
    return conditions;
}

// As far as can be told without looking at places.
static bool is_possible(ConditionList conditions) {
    EACH (const Condition, condition, conditions) {
        bool is_seen = condition->terms.count > 0;
        if (condition->is_forbidden ? is_seen && condition->is_anywhere : !is_seen) {
            return false;
        }
    }
    return true;
}

static bool is_near(const Terms *terms, const Condition *condition, size_t cell, size_t reach) {
    EACH (const Term, term, condition->terms) {
        if (term_is_near(terms, term, cell, reach)) {
            return true;
        }
    }
    return false;
}

static Match match_around(const Terms *terms, ConditionList conditions, size_t cell) {
    Match match = MATCH_CLOSE;
    EACH (const Condition, condition, conditions) {
        if (condition->is_anywhere) {
            continue;
        }
        if (is_near(terms, condition, cell, SAME_MESSAGE)) {
            if (condition->is_forbidden) {
                return MATCH_NONE;
            }
        } else if (!condition->is_forbidden) {
            if (!is_near(terms, condition, cell, NEIGHBOURING_MESSAGE)) {
                return MATCH_NONE;
            }
            match = MATCH_LOOSE;
        }
    }
    return match;
}

// The other terms are looked for around each place of the first.
static Match best_match(const Terms *terms, ConditionList conditions) {
    if (!is_possible(conditions)) {
        return MATCH_NONE;
    }

    Match best = MATCH_NONE;
    EACH (const Term, first, conditions.items[0]->terms) {
        size_t cell = term_next_cell(terms, first, 0);
        while (best != MATCH_CLOSE && cell < terms->cell_count) {
            Match match = match_around(terms, conditions, cell);
            if (match > best) {
                best = match;
            }
            cell = term_next_cell(terms, first, cell + 1);
        }
    }
    return best;
}

static Suspect *suspect_with(SuspectList suspects, FindingCode code) {
    EACH (Suspect, suspect, suspects) {
        if (suspect->code == code) {
            return suspect;
        }
    }
    return NULL;
}

static void add_suspect(Context *ctx, SuspectList *suspects, Suspect suspect) {
    assert(suspect.code != CODE_NONE);
    Suspect *known = suspect_with(*suspects, suspect.code);
    if (!known) {
        known = NEW(ctx, Suspect);
        list_add(ctx, suspects, known);
    } else if (known->score >= suspect.score) {
        return;
    }
    *known = suspect;
}

typedef struct {
    SuspectList suggested, contradicted, reworded;
    GpuAge age;
} Suspicion;

static void weigh_causes(Context *ctx, Suspicion *suspicion, const Row *row, int score) {
    EACH (const char, cause, str_split(ctx, str_or(cell(row, "causes"), ""), " ")) {
        StringList names = str_split(ctx, cause + strspn(cause, "-="), ":");
        Suspect suspect = {code_named(names.items[0]), score, list_at(names, 1)};
        if (*cause == '-') {
            add_suspect(ctx, &suspicion->contradicted, suspect);
        } else if (*cause == '=') {
            add_suspect(ctx, &suspicion->reworded, suspect);
        } else {
            add_suspect(ctx, &suspicion->suggested, directed_by_age(suspect, suspicion->age));
            score -= SCORE_STEP;
        }
    }
}

static int by_score(const void *a, const void *b) {
    const Suspect *first = *(Suspect *const *)a;
    const Suspect *second = *(Suspect *const *)b;
    if (first->score != second->score) {
        return second->score - first->score;
    }
    return strcmp(code_name(first->code), code_name(second->code));
}

static SuspectList likeliest(Context *ctx, const Suspicion *suspicion) {
    SuspectList kept = {0};
    list_sort(suspicion->suggested, by_score);
    EACH (Suspect, suspect, suspicion->suggested) {
        bool is_noise = kept.count && suspect->score < kept.items[0]->score - WIDEST_MARGIN;
        if (!is_noise && !suspect_with(suspicion->contradicted, suspect->code)) {
            list_add(ctx, &kept, suspect);
        }
    }
    return suspicion->age == GPU_AGE_UNKNOWN ? in_both_directions(ctx, kept) : kept;
}

static void reword(SuspectList suspects, SuspectList reworded) {
    EACH (const Suspect, better, reworded) {
        Suspect *suspect = suspect_with(suspects, better->code);
        if (suspect && !suspect->wording) {
            suspect->wording = better->wording;
        }
    }
}

static LogReading weigh_parts(Context *ctx, LogParts parts) {
    LogReading reading = {.system = parts.system, .statuses = parts.statuses};
    EACH (const char, id, parts.harmless) {
        list_add(ctx, &reading.harmless, _(cell(table_find(ctx, "log_wordings.tsv", "id", id), "message")));
    }

    Suspicion suspicion = {.age = parts.age};
    int top_score = 0;
    int top_score_of_any_error = 0;
    EACH (const Row, row, table_rows(ctx, "log_signatures.tsv")) {
        Match match = best_match(&parts.terms, conditions_of(&parts.terms, row));
        if (match == MATCH_NONE) {
            continue;
        }

        int weight = version_parse(cell(row, "weight")).part[0];
        int score = match == MATCH_CLOSE ? weight : weight - NEIGHBOUR_PENALTY;
        weigh_causes(ctx, &suspicion, row, score);
        if (weight) {
            reading.subject = LOG_ABOUT_GPU;
        }
        if (score > top_score) {
            top_score = score;
        }
        if (score > top_score_of_any_error && str_equal(cell(row, "any_error"), "yes")) {
            top_score_of_any_error = score;
        }
    }

    reading.suspects = likeliest(ctx, &suspicion);
    reword(reading.suspects, suspicion.reworded);
    reading.is_guess = reading.suspects.count && reading.suspects.items[0]->score < LEAST_TELLING;
    reading.any_error = top_score_of_any_error && top_score_of_any_error >= top_score - WIDEST_MARGIN;
    return reading;
}

static bool has_other_error(const LogParts *parts) {
    return terms_have(&parts->terms, "other-error") || terms_have(&parts->terms, "raised");
}

static bool states_only_other_errors(Context *ctx, const char *text, AsideLevel level) {
    Context *scratch = ctx_child(ctx);
    LogParts stated = log_parts(scratch, without_asides(scratch, text, level));
    bool has_only_others = has_other_error(&stated) && !terms_have(&stated.terms, "raised-about-gpu") &&
                           !weigh_parts(scratch, stated).suspects.count;
    ctx_release(scratch);
    return has_only_others;
}

static LogBearing bearing_beside_other_error(Context *ctx, const char *text) {
    if (!states_only_other_errors(ctx, text, ASIDE_LOGGED_ERROR)) {
        return BEARS_ON_THE_ERROR;
    }
    return states_only_other_errors(ctx, text, ASIDE_WARNING) ? BEARS_ON_A_WARNING : BEARS_ON_AN_EARLIER_ERROR;
}

LogReading log_read(Context *ctx, const char *text) {
    LogParts parts = log_parts(ctx, text);
    LogReading reading = weigh_parts(ctx, parts);
    reading.libraries = log_libraries(ctx, text);
    if (reading.suspects.count && has_other_error(&parts)) {
        reading.bearing = bearing_beside_other_error(ctx, text);
    }
    return reading;
}
