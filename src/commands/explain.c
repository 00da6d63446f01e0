#include "core/os/input.h"
#include "diagnosis/logs/log_text.h"
#include "diagnosis/logs/signatures.h"
#include "diagnosis/report.h"

#include <string.h>

enum { MOST_CAUSES = 3, LONGEST_FILE_NAME = 1000 };

static bool read_log_file(Context *ctx, const char *path, Bytes *log) {
    FileInfo info = os_stat(ctx, path);
    if (info.size > LARGEST_LOG) {
        *log = (Bytes){NULL, LARGEST_LOG + 1};
        return true;
    }
    return read_head(ctx, path, LARGEST_LOG, log) ||
           fail(ctx, info.kind == FILE_ABSENT ? ERR_NOT_FOUND : ERR_IO_ERROR,
                _("name a log file, pipe it in with -, or put the message itself in quotes"),
                _("\"%s\" is not a file that can be read"), path);
}

// The argument is a file if there is one of that name, or if it could be nothing else.
static bool read_log(Operation *op, Bytes *log) {
    Context *ctx = op->ctx;
    const char *typed = str_join(ctx, option_values(op, "argument"), " ");
    const char *text = option(op, "clipboard") ? os_clipboard_text(ctx) : option(op, "text");
    if (text || option(op, "clipboard")) {
        *log = bytes_of(str_or(text, ""));
        return text != NULL;
    }
    if (!*typed || str_equal(typed, "-")) {
        *log = os_read_input(ctx, LARGEST_LOG + 1);
        return true;
    }
    const char *path = strlen(typed) < LONGEST_FILE_NAME && !strchr(typed, '\n') ? typed_path(op, typed) : NULL;
    FileKind kind = path ? os_stat(ctx, path).kind : FILE_ABSENT;
    if (kind == FILE_REGULAR || kind == FILE_FOLDER ||
        (path && str_match(typed, "*.log|*.txt|*.out|*.err") && !str_after(typed, ": "))) {
        return read_log_file(ctx, path, log);
    }
    *log = bytes_of(typed);
    return true;
}

typedef enum { CAUSE_IS_CONFIRMED, CAUSE_IS_POSSIBLE, CAUSE_IS_NOT_SEEN } CauseStatus;

// One of the things that may be behind the message.
typedef struct {
    FindingCode code;
    CauseStatus status;
    const char *message, *fix;
    const char *symptom; // only when a code was asked about
} Explanation;

// The likeliest are added first, and each code once.
static void add_cause(Context *ctx, List *causes, Explanation cause) {
    EACH (const Explanation, earlier, *causes) {
        if (earlier->code == cause.code) {
            return;
        }
    }
    if (causes->count < MOST_CAUSES) {
        Explanation *copy = NEW(ctx, Explanation);
        *copy = cause;
        list_add(ctx, causes, copy);
    }
}

static void put_causes(json_t *result, List causes) {
    static const char *const statuses[] = {
        [CAUSE_IS_CONFIRMED] = "confirmed", [CAUSE_IS_POSSIBLE] = "possible", [CAUSE_IS_NOT_SEEN] = "not-seen"};
    EACH (const Explanation, cause, causes) {
        json_t *record = append_object(put_array(result, "causes"));
        put_text(record, "code", code_name(cause->code));
        put_text(record, "status", statuses[cause->status]);
        put_text(record, "message", cause->message);
        put_text(record, "fix", cause->fix);
        if (cause->symptom) {
            put_text(record, "symptom", cause->symptom);
        }
    }
}

static bool is_pointed_to(const LogReading *reading, const Finding *finding, System system) {
    // Linux looks along PATH only for programs, so there this counts only as the first suspect.
    if (finding->id == FINDING_TOOLKIT_UNUSED && system == SYSTEM_LINUX) {
        return ((const Suspect *)list_at(reading->suspects, 0))->code == finding->code;
    }
    EACH (const Suspect, suspect, reading->suspects) {
        if (suspect->code == finding->code) {
            return true;
        }
    }
    return false;
}

static void confirm_cause(Context *ctx, List *causes, const Finding *finding) {
    add_cause(ctx, causes, (Explanation){finding->code, CAUSE_IS_CONFIRMED, finding->message, finding->fix, NULL});
}

// An error that the message points to; any other error that could be behind it; then lesser findings that it points to.
static List confirmed_causes(Context *ctx, const LogReading *reading, List findings, System system) {
    List causes = {0};
    EACH (const Finding, finding, findings) {
        if (finding->severity == SEVERITY_ERROR && is_pointed_to(reading, finding, system)) {
            confirm_cause(ctx, &causes, finding);
        }
    }
    EACH (const Finding, finding, findings) {
        if (finding->severity == SEVERITY_ERROR && reading->any_error) {
            confirm_cause(ctx, &causes, finding);
        }
    }
    EACH (const Finding, finding, findings) {
        if (finding->severity != SEVERITY_ERROR && is_pointed_to(reading, finding, system)) {
            confirm_cause(ctx, &causes, finding);
        }
    }
    return causes;
}

// Once a computer has been examined, what its files would have shown comes last.
static void add_suspects(Context *ctx, List *causes, const LogReading *reading, bool examined) {
    for (CauseStatus status = CAUSE_IS_POSSIBLE; status <= CAUSE_IS_NOT_SEEN; status++) {
        EACH (const Suspect, suspect, reading->suspects) {
            const Row *row = table_find(ctx, "causes.tsv", "code", code_name(suspect->code));
            bool unseen = examined && str_equal(cell(row, "in_files"), "yes");
            if (unseen == (status == CAUSE_IS_NOT_SEEN)) {
                add_cause(ctx, causes,
                          (Explanation){suspect->code, status, _(cell(row, "message")), _(cell(row, "fix")), NULL});
            }
        }
    }
}

static void note_other_leads(Operation *op, const Survey *survey, List findings) {
    if (!survey->frameworks.count && !survey->target->named_as) {
        add_note(op,
                 _("no framework was found here; name the program or environment that gave the message with --for"));
    }
    EACH (const Finding, finding, findings) {
        if (finding->code == CODE_FRAMEWORK_HAS_OWN_CUDNN) {
            add_note(op, finding->message);
        }
    }
}

// As a report prints it, with or without its brackets.
static FindingCode typed_code(Operation *op) {
    Context *ctx = op->ctx;
    List words = str_split(ctx, str_lower(ctx, option(op, "argument")), "[] ");
    if (option_values(op, "argument").count != 1 || words.count != 1) {
        return CODE_NONE;
    }
    return code_named(str_replace(ctx, words.items[0], "_", "-"));
}

static void describe_code(Operation *op, FindingCode code) {
    const Row *row = table_find(op->ctx, "causes.tsv", "code", code_name(code));
    Explanation cause = {code, CAUSE_IS_POSSIBLE, _(cell(row, "message")), _(cell(row, "fix")),
                         _(cell(row, "symptom"))};
    put_text(op->result, "code", code_name(code));
    put_causes(op->result, list_of(op->ctx, &cause));
}

static bool explain(Operation *op) {
    Context *ctx = op->ctx;
    put_array(op->result, "causes");
    FindingCode code = typed_code(op);
    if (code != CODE_NONE) {
        describe_code(op, code);
        return true;
    }

    Bytes log = {0};
    if (!read_log(op, &log)) {
        return false;
    }
    if (log.size > LARGEST_LOG) {
        return fail(ctx, ERR_LOG_TOO_LARGE, _("give its last part, where the error is"),
                    _("the log is larger than 100 MB"));
    }
    const char *text = log_decode(ctx, log);
    if (!text[strspn(text, " \t\r\n")]) {
        return fail(ctx, ERR_EMPTY_LOG, _("for example: python train.py 2>&1 | cudnnctl explain"),
                    _("there is no text to explain"));
    }

    LogReading reading = log_read(ctx, text);
    put(op->result, "statuses", json_texts(reading.statuses));
    const Target *target = NULL;
    List causes = {0};
    if (reading.suspects.count && !option(op, "log-only")) {
        Machine *machine = operation_machine(op);
        const Target *logged = option(op, "for") || option(op, "from") ? NULL : log_target(machine, text);
        const Survey *survey = logged ? survey_take(machine, logged, true) : open_survey(op, option(op, "for"), true);
        if (!survey) {
            return false;
        }
        target = survey->target;
        List findings = diagnose(survey).findings.items;
        causes = confirmed_causes(ctx, &reading, findings, target->platform.system);
        if (causes.count) {
            raise_status(op, CUDNNCTL_PROBLEM);
        } else {
            note_other_leads(op, survey, findings);
        }
    }
    add_suspects(ctx, &causes, &reading, target && target->kind != TARGET_MACHINE);

    put(op->result, "target", target ? describe_target(ctx, target) : json_null());
    put_causes(op->result, causes);
    return true;
}

cudnnctl_result *cudnnctl_explain(const cudnnctl_request *request) {
    return operation_run(request, "explain", explain);
}
