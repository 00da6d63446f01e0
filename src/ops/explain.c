#include "diagnose/log_text.h"
#include "diagnose/signatures.h"
#include "os/input.h"
#include "workflow/describe.h"
#include "workflow/examining.h"

#include <string.h>

enum { MOST_CAUSES = 3, LONGEST_FILE_NAME = 1000 };

static bool read_log_file(Context *ctx, const char *path, Bytes *log) {
    FileInfo info = os_stat(ctx, path);
    if (info.size > LARGEST_LOG) {
        *log = (Bytes){NULL, LARGEST_LOG + 1};
        return true;
    }
    return read_head(ctx, path, LARGEST_LOG, log) ||
           fail(ctx, info.kind == FILE_ABSENT ? "not-found" : "io-error",
                "name a log file, pipe it in with -, or put the message itself in quotes",
                "\"%s\" is not a file that can be read", path);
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

static void put_cause(json_t *causes, const char *code, const char *status, const char *message, const char *fix) {
    for (size_t i = 0; i < json_array_size(causes); i++) {
        if (str_equal(get_text(json_array_get(causes, i), "code"), code)) {
            return;
        }
    }
    if (json_array_size(causes) < MOST_CAUSES) {
        json_t *record = append_object(causes);
        put_text(record, "code", code);
        put_text(record, "status", status);
        put_text(record, "message", message);
        put_text(record, "fix", fix);
    }
}

static bool is_suspect(const LogReading *reading, const char *code) {
    EACH (const Suspect, suspect, reading->suspects) {
        if (str_equal(suspect->code, code)) {
            return true;
        }
    }
    return false;
}

// An error that the message points to; any other error that could be behind it; then lesser findings that it points to.
static void put_confirmed(json_t *causes, const LogReading *reading, List findings, System system) {
    for (int round = 0; round < 3; round++) {
        EACH (const Finding, finding, findings) {
            bool is_error = finding->severity == SEVERITY_ERROR;
            bool counts =
                round == 1 ? is_error && reading->any_error : is_error == !round && is_suspect(reading, finding->code);
            // Linux looks along PATH only for programs.
            if (str_equal(finding->id, "toolkit-unused") && system == SYSTEM_LINUX) {
                counts &= str_equal(((const Suspect *)list_at(reading->suspects, 0))->code, finding->code);
            }
            if (counts) {
                put_cause(causes, finding->code, "confirmed", finding->message, finding->fix);
            }
        }
    }
}

// Once a computer has been examined, what its files would have shown comes last.
static void put_suspects(Context *ctx, json_t *causes, const LogReading *reading, bool examined) {
    for (int round = 0; round < 2; round++) {
        EACH (const Suspect, suspect, reading->suspects) {
            const Row *row = table_find(ctx, "causes.tsv", "code", suspect->code);
            bool unseen = examined && str_equal(cell(row, "in_files"), "yes");
            if (unseen == round) {
                put_cause(causes, suspect->code, unseen ? "not-seen" : "possible", cell(row, "message"),
                          cell(row, "fix"));
            }
        }
    }
}

static void note_other_leads(Operation *op, const Survey *survey, List findings) {
    if (!survey->frameworks.count && !survey->target->named_as) {
        add_note(op, "no framework was found here; name the program or environment that gave the message with --for");
    }
    EACH (const Finding, finding, findings) {
        if (str_equal(finding->code, "framework-has-own-cudnn")) {
            add_note(op, finding->message);
        }
    }
}

// As a report prints it, with or without its brackets.
static bool describe_code(Operation *op, json_t *causes) {
    Context *ctx = op->ctx;
    List words = str_split(ctx, str_lower(ctx, option(op, "argument")), "[] ");
    const Row *row = option_values(op, "argument").count == 1 && words.count == 1
                         ? table_find(ctx, "causes.tsv", "code", str_replace(ctx, words.items[0], "_", "-"))
                         : NULL;
    if (row) {
        put_text(op->result, "code", cell(row, "code"));
        put_cause(causes, cell(row, "code"), "possible", cell(row, "message"), cell(row, "fix"));
        put_text(json_array_get(causes, 0), "symptom", cell(row, "symptom"));
    }
    return row != NULL;
}

static bool explain(Operation *op) {
    Context *ctx = op->ctx;
    Bytes log = {0};
    json_t *causes = put_array(op->result, "causes");
    if (describe_code(op, causes)) {
        return true;
    }
    if (!read_log(op, &log)) {
        return false;
    }
    if (log.size > LARGEST_LOG) {
        return fail(ctx, "log-too-large", "give its last part, where the error is", "the log is larger than 100 MB");
    }
    const char *text = log_decode(ctx, log);
    if (!text[strspn(text, " \t\r\n")]) {
        return fail(ctx, "empty-log", "for example: python train.py 2>&1 | cudnnctl explain",
                    "there is no text to explain");
    }
    LogReading reading = log_read(ctx, text);
    put(op->result, "statuses", json_texts(reading.statuses));
    const Target *target = NULL;
    if (reading.suspects.count && !option(op, "log-only")) {
        Machine *machine = operation_machine(op);
        const Target *logged = option(op, "for") || option(op, "from") ? NULL : log_target(machine, text);
        const Survey *survey = logged ? survey_take(machine, logged, true) : open_survey(op, option(op, "for"), true);
        if (!survey) {
            return false;
        }
        target = survey->target;
        List findings = diagnose(survey).findings.items;
        put_confirmed(causes, &reading, findings, target->platform.system);
        if (!json_array_size(causes)) {
            note_other_leads(op, survey, findings);
        }
        raise_status(op, json_array_size(causes) ? CUDNNCTL_PROBLEM : CUDNNCTL_FINE);
    }
    put(op->result, "target", target ? describe_target(ctx, target) : json_null());
    put_suspects(ctx, causes, &reading, target && target->kind != TARGET_MACHINE);
    return true;
}

cudnnctl_result *cudnnctl_explain(const cudnnctl_request *request) {
    return operation_run(request, "explain", explain);
}
