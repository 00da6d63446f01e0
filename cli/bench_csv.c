#include "bench_csv.h"

#include <string.h>

// The columns of the CSV, by the object that holds them.
static const char *const shape_columns[] = {"n", "c",     "h",     "w",        "k",       "r",
                                            "s", "pad_h", "pad_w", "stride_h", "stride_w"};
static const char *const figure_columns[] = {"median_ms", "spread_ms", "min_ms", "max_ms",
                                             "tflops",    "workspace", "error"};

static const char *yes_or_no(bool flag) {
    return flag ? "yes" : "no";
}

static void print_quoted(const char *text) {
    print("\"");
    for (; strchr(text, '"'); text = strchr(text, '"') + 1) {
        print("%.*s\"\"", (int)strcspn(text, "\""), text);
    }
    print("%s\"", text);
}

static void print_figure(Value holder, const char *key) {
    Value value = cudnnctl_member(holder, key);
    if (!value) {
        print(",");
    } else {
        print(cudnnctl_number(value) ? ",%.0f" : ",%.6g", cudnnctl_decimal(value));
    }
}

static void print_csv_row(Value problem, Value run, Value pass, Value algorithm) {
    const char *name = text_of(algorithm, "name");
    print("%s,", text_of(cudnnctl_member(run, "cudnn"), "version"));
    print_quoted(text_of(cudnnctl_member(run, "gpu"), "name"));
    for (size_t i = 0; i < sizeof shape_columns / sizeof *shape_columns; i++) {
        print_figure(problem, shape_columns[i]);
    }
    print(",%s,%s,%s,%s,%s", text_of(problem, "dtype"), text_of(problem, "layout"), text_of(pass, "pass"), name,
          text_of(algorithm, "status"));
    for (size_t i = 0; i < sizeof figure_columns / sizeof *figure_columns; i++) {
        print_figure(algorithm, figure_columns[i]);
    }
    print(",%s,%s,%s",
          cudnnctl_member(algorithm, "deterministic") ? yes_or_no(flag_of(algorithm, "deterministic")) : "",
          yes_or_no(text_is(pass, "heuristic", name)), yes_or_no(text_is(pass, "fastest", name)));
    print_figure(text_is(pass, "first_call_algorithm", name) ? pass : NULL, "first_call_ms");
    print_figure(pass, "autotune_ms");
    print("\n");
}

void show_bench_csv(Value result) {
    print("cudnn,gpu");
    for (size_t i = 0; i < sizeof shape_columns / sizeof *shape_columns; i++) {
        print(",%s", shape_columns[i]);
    }
    print(",dtype,layout,pass,algorithm,status");
    for (size_t i = 0; i < sizeof figure_columns / sizeof *figure_columns; i++) {
        print(",%s", figure_columns[i]);
    }
    print(",deterministic,heuristic,fastest,first_call_ms,autotune_ms\n");
    EACH_ITEM (run, result, "runs") {
        EACH_ITEM (pass, run, "passes") {
            EACH_ITEM (algorithm, pass, "algorithms") {
                print_csv_row(cudnnctl_member(result, "problem"), run, pass, algorithm);
            }
        }
        if (!text_is(run, "status", "passed")) {
            print_to(STREAM_ERROR, PLAIN, "%s: %s\n", text_of(run, "status"), text_of(run, "message"));
        }
    }
    EACH_ITEM (finding, result, "findings") {
        print_to(STREAM_ERROR, PLAIN, "%s: %s\n  fix: %s\n", text_of(finding, "severity"), text_of(finding, "message"),
                 text_of(finding, "fix"));
    }
}
