// Findings, worded by data/findings.tsv.
#ifndef DIAGNOSE_FINDING_H
#define DIAGNOSE_FINDING_H

#include "base/path.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

// Which of verify's layers a finding explains.
typedef enum { SCOPE_ELSEWHERE, SCOPE_CUDNN_FILES, SCOPE_BELOW_CUDNN } Scope;

typedef struct {
    const char *id, *code;
    Severity severity;
    Scope scope;
    const char *message, *fix;
    List paths;
    size_t rank; // its row: likelier root causes come first
} Finding;

typedef struct {
    Context *ctx;
    List items;
    List values; // name, value, name, value...: placeholders that every finding may use
} Findings;

// Adds the finding `id`, unless an equal one is there. The rest are names and values for its placeholders.
// A value named "path" or "other" is also evidence; `{name:q}` in the wording quotes a value for the shell.
Finding *report(Findings *findings, const char *id, ...) ENDS_WITH_NULL NEVER_NULL;
// The rows of data/findings.tsv, then those of data/gpu_findings.tsv.
List finding_rows(Context *ctx);
// A row of data/advice.tsv, filled in the same way.
const char *advice(const Findings *findings, const char *id, ...) ENDS_WITH_NULL;
void findings_define(Findings *findings, const char *name, const char *value);
bool findings_have(const Findings *findings, const char *code_pattern);
bool findings_have_error(const Findings *findings);
// "cuDNN is not the problem" first, then errors, warnings and notes.
void findings_sort(Findings *findings);
const char *severity_name(Severity severity);

#endif
