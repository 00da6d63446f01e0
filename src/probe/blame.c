#include "probe/blame.h"

#include "diagnose/diagnose.h"

Survey *survey_with_driver(const Survey *survey) {
    Survey *informed = NEW(survey->machine->ctx, Survey);
    *informed = *survey;
    informed->driver = survey_driver(survey->machine);
    return informed;
}

// The load layer may have let the same finding pass as a warning.
static void adopt(Findings *findings, const Finding *finding) {
    EACH (Finding, earlier, findings->items) {
        if (str_equal(earlier->message, finding->message)) {
            earlier->severity = finding->severity;
            return;
        }
    }
    list_add(findings->ctx, &findings->items, finding);
}

const Finding *adopt_errors(Findings *findings, Findings judged, const char *pattern) {
    const Finding *first = NULL;
    EACH (const Finding, finding, judged.items) {
        if (finding->severity == SEVERITY_ERROR && str_match(finding->code, pattern)) {
            adopt(findings, finding);
            first = first ? first : finding;
        }
    }
    return first;
}

const Finding *adopt_driver_errors(Findings *findings, const Survey *survey) {
    return adopt_errors(findings, diagnose(survey_with_driver(survey)).findings,
                        "stub-libcuda|driver-library-mismatch|wsl-driver-hidden|driver-too-old");
}

const Finding *adopt_cudnn_errors(Findings *findings, const Subject *subject) {
    const Finding *driver = adopt_driver_errors(findings, subject->survey);
    const Finding *cudnn = adopt_errors(
        findings, judge_cudnn(survey_with_driver(subject->survey), subject->prediction, subject->set, NULL), "*");
    return driver ? driver : cudnn;
}

Conclusion failed_because(Context *ctx, const Finding *seen, const Finding *cause) {
    return (Conclusion){GRADE_FAILED, cause ? str_format(ctx, "%s; the likely cause: %s", seen->message, cause->message)
                                            : seen->message};
}
