#include "diagnose/finding.h"

#include "base/platform.h"
#include "catalog/language.h"
#include "catalog/table.h"

#include <assert.h>
#include <string.h>

static const char *const severity_names[] = {"error", "warning", "note"};

const char *severity_name(Severity severity) {
    return severity_names[severity];
}

static const char *value_of(List values, const char *name) {
    for (size_t i = 0; i + 1 < values.count; i += 2) {
        if (str_equal(values.items[i], name)) {
            return values.items[i + 1];
        }
    }
    return NULL;
}

void findings_define(Findings *findings, const char *name, const char *value) {
    list_add(findings->ctx, &findings->values, name);
    list_add(findings->ctx, &findings->values, value ? value : "?");
}

// Values are inserted once and never scanned again, so braces in a user's path stay text.
static const char *fill(const Findings *findings, const char *wording, List values, bool translates) {
    Context *ctx = findings->ctx;
    System system = str_equal(value_of(findings->values, "variable"), "PATH") ? SYSTEM_WINDOWS : SYSTEM_LINUX;
    List pieces = {0};
    for (const char *open; (open = strchr(wording, '{')); wording = strchr(open, '}') + 1) {
        const char *name = str_slice(ctx, open + 1, strcspn(open + 1, ":}"));
        const char *value = value_of(values, name) ? value_of(values, name) : value_of(findings->values, name);
        assert(value);
        value = translates ? translated(ctx, value) : value;
        list_add(ctx, &pieces, str_slice(ctx, wording, (size_t)(open - wording)));
        list_add(ctx, &pieces, open[strlen(name) + 1] == ':' ? shell_quote(ctx, system, value) : value);
    }
    list_add(ctx, &pieces, wording);
    return str_join(ctx, pieces, "");
}

static const char *findings_fill(const Findings *findings, const char *wording, List values) {
    Context *ctx = findings->ctx;
    const char *text = fill(findings, wording, values, false);
    if (ctx->translator) {
        note_translation(ctx, text, fill(findings, translated(ctx, wording), values, true));
    }
    return text;
}

List finding_rows(Context *ctx) {
    List rows = {0};
    list_add_all(ctx, &rows, table_rows(ctx, "findings.tsv"));
    list_add_all(ctx, &rows, table_rows(ctx, "gpu_findings.tsv"));
    return rows;
}

static Finding *word_finding(const Findings *findings, const char *id, List values) {
    Context *ctx = findings->ctx;
    Finding *finding = NEW(ctx, Finding);
    List rows = finding_rows(ctx);
    while (finding->rank < rows.count && !str_equal(cell(list_at(rows, finding->rank), "id"), id)) {
        finding->rank++;
    }
    const Row *row = list_at(rows, finding->rank);
    assert(row);
    finding->id = id;
    finding->code = str_or(cell(row, "code"), id);
    while (finding->severity < SEVERITY_NOTE && !str_equal(severity_names[finding->severity], cell(row, "severity"))) {
        finding->severity++;
    }
    finding->message = findings_fill(findings, cell(row, "message"), values);
    finding->fix = findings_fill(findings, cell(row, "fix"), values);
    path_add_once(ctx, &finding->paths, value_of(values, "path"));
    path_add_once(ctx, &finding->paths, value_of(values, "other"));
    return finding;
}

static List read_values(Context *ctx, va_list arguments) {
    List values = {0};
    for (const char *name; (name = va_arg(arguments, const char *));) {
        const char *value = va_arg(arguments, const char *);
        list_add(ctx, &values, name);
        list_add(ctx, &values, value ? value : "?");
    }
    return values;
}

const char *advice(const Findings *findings, const char *id, ...) {
    va_list arguments;
    va_start(arguments, id);
    List values = read_values(findings->ctx, arguments);
    va_end(arguments);
    const char *text = cell(table_find(findings->ctx, "advice.tsv", "id", id), "text");
    assert(text);
    return findings_fill(findings, text, values);
}

Finding *report(Findings *findings, const char *id, ...) {
    va_list arguments;
    va_start(arguments, id);
    List values = read_values(findings->ctx, arguments);
    va_end(arguments);
    Finding *finding = word_finding(findings, id, values);
    EACH (Finding, earlier, findings->items) {
        if (str_equal(earlier->message, finding->message)) {
            return earlier;
        }
    }
    list_add(findings->ctx, &findings->items, finding);
    return finding;
}

bool findings_have(const Findings *findings, const char *code_pattern) {
    EACH (const Finding, finding, findings->items) {
        if (str_match(finding->code, code_pattern)) {
            return true;
        }
    }
    return false;
}

bool findings_have_error(const Findings *findings) {
    EACH (const Finding, finding, findings->items) {
        if (finding->severity == SEVERITY_ERROR) {
            return true;
        }
    }
    return false;
}

static int by_importance(const void *a, const void *b) {
    const Finding *first = *(Finding *const *)a;
    const Finding *second = *(Finding *const *)b;
    if (first->severity != second->severity) {
        return first->severity < second->severity ? -1 : 1;
    }
    if (first->rank != second->rank) {
        return first->rank < second->rank ? -1 : 1;
    }
    return strcmp(first->message, second->message);
}

void findings_sort(Findings *findings) {
    list_sort(findings->items, by_importance);
}
