#include "core/os/input.h"
#include "diagnosis/logs/explanation.h"
#include "diagnosis/logs/log_text.h"
#include "diagnosis/report.h"

#include <string.h>

enum { LONGEST_FILE_NAME = 1000 };

static bool read_log_file(Context *ctx, const char *path, Bytes *log) {
    FileInfo info = os_stat(ctx, path);
    if (info.size > LARGEST_LOG) {
        *log = (Bytes){NULL, LARGEST_LOG + 1};
        return true;
    }

    if (!read_head(ctx, path, LARGEST_LOG, log)) {
        return fail(ctx, info.kind == FILE_ABSENT ? ERR_NOT_FOUND : ERR_IO_ERROR,
                    _("name a log file, pipe it in with -, or put the message itself in quotes"),
                    _("\"%s\" is not a file that can be read"), path);
    }
    return true;
}

// The argument is a file if there is one of that name, or if it could be nothing else. NULL when it is the log itself.
static const char *file_meant(Operation *op, const char *typed) {
    if (strlen(typed) >= LONGEST_FILE_NAME || strchr(typed, '\n')) {
        return NULL;
    }

    const char *path = typed_path(op, typed);
    if (!path) {
        return NULL;
    }

    FileKind kind = os_stat(op->ctx, path).kind;
    bool looks_like_file = str_match(typed, "*.log|*.txt|*.out|*.err") && !str_after(typed, ": ");
    if (kind == FILE_REGULAR || kind == FILE_FOLDER || looks_like_file) {
        return path;
    }
    return NULL;
}

static bool read_log(Operation *op, Bytes *log) {
    Context *ctx = op->ctx;
    const char *typed = str_join(ctx, option_values(op, "argument"), " ");
    if (option(op, "clipboard")) {
        const char *text = os_clipboard_text(ctx);
        *log = bytes_of(str_or(text, ""));
        return text != NULL;
    }

    if (option(op, "text")) {
        *log = bytes_of(option(op, "text"));
        return true;
    }

    if (!*typed || str_equal(typed, "-")) {
        *log = os_read_input(ctx, LARGEST_LOG + 1);
        return true;
    }

    const char *path = file_meant(op, typed);
    if (path) {
        return read_log_file(ctx, path, log);
    }

    *log = bytes_of(typed);
    return true;
}

// As a report prints it, with or without its brackets.
static FindingCode typed_code(Operation *op) {
    Context *ctx = op->ctx;
    StringList words = str_split(ctx, str_lower(ctx, option(op, "argument")), "[] ");
    if (option_values(op, "argument").count != 1 || words.count != 1) {
        return CODE_NONE;
    }
    return code_named(str_replace(ctx, words.items[0], "_", "-"));
}

static const char *read_log_text(Operation *op) {
    Context *ctx = op->ctx;
    Bytes log = {0};
    if (!read_log(op, &log)) {
        return NULL;
    }

    if (log.size > LARGEST_LOG) {
        fail(ctx, ERR_LOG_TOO_LARGE, _("give its last part, where the error is"), _("the log is larger than 100 MB"));
        return NULL;
    }

    const char *text = log_decode(ctx, log);
    if (!text[strspn(text, " \t\r\n")]) {
        fail(ctx, ERR_EMPTY_LOG, _("for example: python train.py 2>&1 | cudnnctl explain"),
             _("there is no text to explain"));
        return NULL;
    }
    return text;
}

static const char *system_name(System system) {
    static const char *const names[] = {[SYSTEM_WINDOWS] = "windows", [SYSTEM_LINUX] = "linux"};
    return names[system];
}

// Of the target that the user names, else the one that the log's paths lead to, else the usual one. `survey` stays NULL
// when the log is from another system, of which the usual target says nothing.
static bool survey_for_log(Operation *op, const char *text, System system, const Survey **survey) {
    if (!option(op, "for") && !option(op, "from")) {
        Machine *machine = operation_machine(op);
        const Target *logged = log_target(machine, text);
        if (logged) {
            *survey = survey_take(machine, logged, SURVEY_WITH_DRIVER);
            return true;
        }
        if (system != SYSTEM_UNKNOWN && system != machine->platform.system) {
            add_note(op, _("the log is from another operating system, so nothing here was examined"));
            return true;
        }
    }
    *survey = open_survey(op, option(op, "for"), SURVEY_WITH_DRIVER);
    return *survey != NULL;
}

static void weigh_bearing(Operation *op, LogReading *reading) {
    if (reading->bearing == BEARS_ON_AN_EARLIER_ERROR) {
        add_note(op, _("these causes are for an error that the program went on after; the error that stopped it looks "
                       "unrelated to the GPU"));
    } else if (reading->bearing == BEARS_ON_A_WARNING) {
        add_note(
            op,
            str_format(op->ctx,
                       _("the text has a warning about the GPU, but the program went on after it, and its error looks "
                         "unrelated; `cudnnctl explain %s` describes the likeliest cause of that warning"),
                       code_name(reading->suspects.items[0]->code)));
        reading->suspects = (SuspectList){0};
        reading->is_guess = false;
    }
}

static bool explain(Operation *op) {
    Context *ctx = op->ctx;
    put_array(op->result, "causes");
    FindingCode code = typed_code(op);
    if (code != CODE_NONE) {
        Explanation cause = explain_code(ctx, code);
        put_text(op->result, "code", code_name(code));
        put(op->result, "causes", describe_causes(list_of(ExplanationList, ctx, &cause)));
        return true;
    }

    const char *text = read_log_text(op);
    if (!text) {
        return false;
    }

    LogReading reading = log_read(ctx, text);
    weigh_bearing(op, &reading);
    put_flag(op->result, "about_gpu", reading.subject == LOG_ABOUT_GPU);
    put_flag(op->result, "guessed", reading.is_guess);
    put_text(op->result, "system", system_name(reading.system));
    put(op->result, "statuses", json_texts(reading.statuses));
    put(op->result, "harmless", json_texts(reading.harmless));

    const Survey *survey = NULL;
    if (reading.suspects.count && !option(op, "log-only") && !survey_for_log(op, text, reading.system, &survey)) {
        return false;
    }
    put(op->result, "target", survey ? describe_target(ctx, survey->target) : json_null());

    Explanations found = explain_log(ctx, &reading, survey);
    put(op->result, "causes", describe_causes(found.causes));
    EACH (const char, lead, found.leads) {
        add_note(op, lead);
    }

    if (found.any_confirmed) {
        raise_status(op, CUDNNCTL_PROBLEM);
    } else if (reading.subject == LOG_ABOUT_GPU && (survey || reading.is_guess || !found.causes.count)) {
        add_note(op,
                 _("`cudnnctl trace -- COMMAND` runs the command that fails, and finds the cause from what it really "
                   "loads"));
    }
    return true;
}

cudnnctl_result *cudnnctl_explain(const cudnnctl_request *request) {
    return operation_run(request, "explain", explain);
}
