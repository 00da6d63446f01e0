#include "diagnosis/logs/explanation.h"

#include "core/catalog/libraries.h"
#include "diagnosis/logs/ages.h"

enum { MOST_CAUSES = 3, SAID_OUTRIGHT = 100 };

// The likeliest are added first, and each code once.
static void add_cause(Context *ctx, ExplanationList *causes, Explanation cause) {
    EACH (const Explanation, earlier, *causes) {
        if (cause_covers(cause.code, earlier->code)) {
            return;
        }
    }
    if (causes->count < MOST_CAUSES) {
        Explanation *copy = NEW(ctx, Explanation);
        *copy = cause;
        list_add(ctx, causes, copy);
    }
}

static bool is_first_suspect(const LogReading *reading, const Finding *finding) {
    const Suspect *first = list_at(reading->suspects, 0);
    return first && first->code == finding->code;
}

static bool is_pointed_to(const LogReading *reading, const Finding *finding, System system) {
    // Linux looks along PATH only for programs, so there this counts only as the first suspect.
    if (finding->id == FINDING_TOOLKIT_UNUSED && system == SYSTEM_LINUX) {
        return is_first_suspect(reading, finding);
    }
    EACH (const Suspect, suspect, reading->suspects) {
        if (cause_covers(suspect->code, finding->code)) {
            return true;
        }
    }
    return false;
}

static void confirm_cause(Context *ctx, ExplanationList *causes, const Finding *finding) {
    add_cause(ctx, causes, (Explanation){finding->code, CAUSE_IS_CONFIRMED, finding->message, finding->fix, NULL});
}

// An error that the message points to; a lesser finding that is its first suspect; any other error that could be behind
// it; then the other lesser findings that it points to. A guess is too weak to blame a lesser finding.
static ExplanationList confirmed_causes(Context *ctx, const LogReading *reading, FindingList findings, System system) {
    ExplanationList causes = {0};
    EACH (const Finding, finding, findings) {
        if (finding->severity == SEVERITY_ERROR && is_pointed_to(reading, finding, system)) {
            confirm_cause(ctx, &causes, finding);
        }
    }

    EACH (const Finding, finding, findings) {
        if (!reading->is_guess && is_first_suspect(reading, finding)) {
            confirm_cause(ctx, &causes, finding);
        }
    }

    EACH (const Finding, finding, findings) {
        if (finding->severity == SEVERITY_ERROR && reading->any_error) {
            confirm_cause(ctx, &causes, finding);
        }
    }

    EACH (const Finding, finding, findings) {
        if (finding->severity != SEVERITY_ERROR && !reading->is_guess && is_pointed_to(reading, finding, system)) {
            confirm_cause(ctx, &causes, finding);
        }
    }
    return causes;
}

Explanation explain_code(Context *ctx, FindingCode code) {
    const Row *row = table_find(ctx, "causes.tsv", "code", code_name(code));
    return (Explanation){code, CAUSE_IS_POSSIBLE, _(cell(row, "message")), _(cell(row, "fix")),
                         _(cell(row, "symptom"))};
}

static Explanation explain_suspect(Context *ctx, const Suspect *suspect, CauseStatus status) {
    Explanation general = explain_code(ctx, suspect->code);
    const Row *row = suspect->wording ? table_find(ctx, "log_wordings.tsv", "id", suspect->wording) : NULL;
    if (!row) {
        return (Explanation){suspect->code, status, general.message, general.fix, NULL};
    }
    return (Explanation){suspect->code, status, _(cell(row, "message")), _(cell(row, "fix")), NULL};
}

static bool shows_in_files(Context *ctx, const Suspect *suspect) {
    const Row *row = suspect->wording ? table_find(ctx, "log_wordings.tsv", "id", suspect->wording)
                                      : table_find(ctx, "causes.tsv", "code", code_name(suspect->code));
    return str_equal(cell(row, "in_files"), "yes");
}

// What --gpu and --driver do not describe.
static bool takes_a_real_driver_to_rule_out(FindingCode code) {
    switch (code) {
    case CODE_GPU_HIDDEN_BY_VARIABLE:
    case CODE_NOT_AN_NVIDIA_GPU:
    case CODE_NO_DRIVER:
    case CODE_DRIVER_NOT_ANSWERING:
    case CODE_DRIVER_LIBRARY_MISMATCH:
        return true;
    default:
        return false;
    }
}

static bool takes_a_gpu_to_rule_out(FindingCode code) {
    return cause_covers(CODE_NO_KERNEL_IMAGE, code) || code == CODE_DRIVER_TOO_OLD ||
           takes_a_real_driver_to_rule_out(code);
}

static bool leaves_in_doubt(const Diagnosis *diagnosis, const Unchecked *unchecked, const Suspect *suspect) {
    return unchecked != diagnosis->findings.unchecked_hardware || takes_a_gpu_to_rule_out(suspect->code);
}

static bool is_asked_for(const char *library, const Diagnosis *diagnosis) {
    EACH (const Prediction, run, diagnosis->runs) {
        EACH (const Load, load, run->process->loads) {
            if (str_equal_fold(load_name(load), library)) {
                return true;
            }
        }
    }
    return false;
}

// A log whose libraries nothing here asks for is from code that the diagnosis did not see, such as a script's own load.
static bool is_from_unseen_code(const LogReading *reading, const Diagnosis *diagnosis) {
    EACH (const char, library, reading->libraries) {
        if (is_asked_for(library, diagnosis)) {
            return false;
        }
    }
    return reading->libraries.count > 0;
}

static bool uses_cudnn_major(Context *ctx, const Diagnosis *diagnosis, Version major) {
    EACH (const Prediction, run, diagnosis->runs) {
        EACH (const Load, load, run->process->loads) {
            Version asked = loaded_part(ctx, load_name(load)).version;
            if (asked.count && version_agrees(asked, major)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_only_about_another_cudnn(Context *ctx, const LogReading *reading, const Diagnosis *diagnosis) {
    EACH (const char, library, reading->libraries) {
        Version major = version_cut(loaded_part(ctx, library).version, 1);
        if (!major.count || uses_cudnn_major(ctx, diagnosis, major)) {
            return false;
        }
    }
    return reading->libraries.count > 0;
}

// A log about a cuDNN that nothing here uses is not explained by other libraries that are missing, or by just any
// error.
static FindingList findings_in_reach(Context *ctx, const LogReading *reading, const Diagnosis *diagnosis) {
    if (!is_only_about_another_cudnn(ctx, reading, diagnosis)) {
        return diagnosis->findings.items;
    }

    FindingList findings = {0};
    EACH (Finding, finding, diagnosis->findings.items) {
        if (!finding->libraries.count && is_pointed_to(reading, finding, reading->system)) {
            list_add(ctx, &findings, finding);
        }
    }
    return findings;
}

// Whether a cause that has no finding is thereby ruled out.
static bool was_examined(const Suspect *suspect, const Survey *survey, const Diagnosis *diagnosis) {
    if (survey->target->kind == TARGET_MACHINE || diagnosis->verdict == VERDICT_NOTHING_RECOGNISED) {
        return false;
    }
    EACH (const Unchecked, unchecked, diagnosis->findings.unchecked) {
        if (leaves_in_doubt(diagnosis, unchecked, suspect)) {
            return false;
        }
    }
    if (takes_a_gpu_to_rule_out(suspect->code) && !survey->driver.gpus.count) {
        return false;
    }
    if (takes_a_real_driver_to_rule_out(suspect->code) && survey->driver.is_assumed) {
        return false;
    }
    return shows_in_files(survey->machine->ctx, suspect);
}

static StringList other_leads(Context *ctx, const LogReading *reading, const Survey *survey,
                              const Diagnosis *diagnosis) {
    StringList leads = {0};
    if (!survey->consumers.count && !survey->target->named_as) {
        list_add(ctx, &leads,
                 _("no framework was found here; name the program or environment that gave the message with --for"));
    }
    if (survey->consumers.count && is_from_unseen_code(reading, diagnosis)) {
        list_add(ctx, &leads,
                 str_format(ctx,
                            _("nothing that was examined here asks for %s, so the message is from other code or "
                              "another environment"),
                            reading->libraries.items[0]));
    }
    EACH (const Unchecked, unchecked, diagnosis->findings.unchecked) {
        EACH (const Suspect, suspect, reading->suspects) {
            if (leaves_in_doubt(diagnosis, unchecked, suspect)) {
                // TRANSLATORS: a name or a path, and a sentence that gives the reason
                str_add_once(ctx, &leads,
                             str_format(ctx, _("%s was not checked: %s"), unchecked->what, unchecked->why));
            }
        }
    }
    EACH (const Finding, finding, diagnosis->findings.items) {
        if (finding->code == CODE_FRAMEWORK_HAS_OWN_CUDNN) {
            list_add(ctx, &leads, finding->message);
        }
    }
    return leads;
}

Explanations explain_diagnosed(Context *ctx, const LogReading *reading, const Survey *survey,
                               const Diagnosis *diagnosis) {
    FindingList findings = findings_in_reach(ctx, reading, diagnosis);
    ExplanationList confirmed = confirmed_causes(ctx, reading, findings, survey->target->platform.system);
    Explanations found = {.any_confirmed = confirmed.count > 0};

    // What the message says outright is not displaced by another fault that files happen to show.
    const Suspect *first = list_at(reading->suspects, 0);
    if (first && first->score >= SAID_OUTRIGHT && !shows_in_files(ctx, first)) {
        add_cause(ctx, &found.causes, explain_suspect(ctx, first, CAUSE_IS_POSSIBLE));
    }
    EACH (const Explanation, cause, confirmed) {
        add_cause(ctx, &found.causes, *cause);
    }
    if (!found.any_confirmed) {
        found.leads = other_leads(ctx, reading, survey, diagnosis);
    }

    bool can_rule_out = !is_from_unseen_code(reading, diagnosis);
    SuspectList ruled_out = {0};
    EACH (Suspect, suspect, reading->suspects) {
        if (can_rule_out && was_examined(suspect, survey, diagnosis)) {
            list_add(ctx, &ruled_out, suspect);
        } else {
            add_cause(ctx, &found.causes, explain_suspect(ctx, suspect, CAUSE_IS_POSSIBLE));
        }
    }
    EACH (const Suspect, suspect, ruled_out) {
        add_cause(ctx, &found.causes, explain_suspect(ctx, suspect, CAUSE_IS_NOT_SEEN));
    }
    return found;
}

Explanations explain_log(Context *ctx, const LogReading *reading, const Survey *survey) {
    if (survey) {
        Diagnosis diagnosis = diagnose(survey);
        return explain_diagnosed(ctx, reading, survey, &diagnosis);
    }

    Explanations found = {0};
    EACH (const Suspect, suspect, reading->suspects) {
        add_cause(ctx, &found.causes, explain_suspect(ctx, suspect, CAUSE_IS_POSSIBLE));
    }
    return found;
}

json_t *describe_causes(ExplanationList causes) {
    static const char *const statuses[] = {
        [CAUSE_IS_CONFIRMED] = "confirmed", [CAUSE_IS_POSSIBLE] = "possible", [CAUSE_IS_NOT_SEEN] = "not-seen"};
    json_t *records = json_array();
    EACH (const Explanation, cause, causes) {
        json_t *record = append_object(records);
        put_text(record, "code", code_name(cause->code));
        put_text(record, "status", statuses[cause->status]);
        put_text(record, "message", cause->message);
        put_text(record, "fix", cause->fix);
        if (cause->symptom) {
            put_text(record, "symptom", cause->symptom);
        }
    }
    return records;
}
