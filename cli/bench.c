#include "bench_csv.h"
#include "sections.h"

enum { BAR_WIDTH = 20 };

static double decimal_of(Value object, const char *key) {
    return cudnnctl_decimal(cudnnctl_member(object, key));
}

static long long number_of(Value object, const char *key) {
    return cudnnctl_number(cudnnctl_member(object, key));
}

static const char *version_of(Value run) {
    return text_of(cudnnctl_member(run, "cudnn"), "version");
}

// The item of the array `key` whose `name` is `wanted`, or NULL.
static Value find_item(Value holder, const char *key, const char *name, const char *wanted) {
    EACH_ITEM (item, holder, key) {
        if (text_is(item, name, wanted)) {
            return item;
        }
    }
    return NULL;
}

static const char *determinism_of(Value algorithm) {
    if (!cudnnctl_member(algorithm, "deterministic")) {
        return _("unknown");
    }
    return flag_of(algorithm, "deterministic") ? _("yes") : _("no");
}

static void show_problem(Value result) {
    Value problem = cudnnctl_member(result, "problem");
    print(
        _("Problem  input %lldx%lldx%lldx%lld, %lld filters of %lldx%lld, padding %lld,%lld, stride %lld,%lld, %s, %s; "
          "%.3g GFLOP, timed %lld times\n"),
        number_of(problem, "n"), number_of(problem, "c"), number_of(problem, "h"), number_of(problem, "w"),
        number_of(problem, "k"), number_of(problem, "r"), number_of(problem, "s"), number_of(problem, "pad_h"),
        number_of(problem, "pad_w"), number_of(problem, "stride_h"), number_of(problem, "stride_w"),
        text_of(problem, "dtype"), text_of(problem, "layout"), decimal_of(problem, "operations") / 1e9,
        number_of(result, "repeat"));
}

static const char *untimed_text(Value algorithm) {
    if (text_is(algorithm, "status", "wrong")) {
        return _("wrong result");
    }
    return text_is(algorithm, "status", "no-memory") ? _("no memory") : _("not supported");
}

static void show_algorithm(Value algorithm, Value fastest) {
    static const char bar[BAR_WIDTH + 1] = "####################";
    if (!text_is(algorithm, "status", "timed")) {
        print_to(STREAM_OUT, text_is(algorithm, "status", "wrong") ? BAD : FAINT, "  %-21s %s%s%s\n",
                 text_of(algorithm, "name"), untimed_text(algorithm),
                 text_is(algorithm, "status", "no-memory") ? _(" for a workspace of ") : "",
                 text_is(algorithm, "status", "no-memory") ? size_of(algorithm, "workspace").text : "");
        return;
    }
    double median = decimal_of(algorithm, "median_ms");
    int length = median > 0 ? (int)(BAR_WIDTH * decimal_of(fastest, "median_ms") / median + 0.999) : BAR_WIDTH;
    print("  %-21s %10.4f %9.4f %8.3g %9s  %-13s ", text_of(algorithm, "name"), median,
          decimal_of(algorithm, "spread_ms"), decimal_of(algorithm, "tflops"),
          number_of(algorithm, "workspace") ? size_of(algorithm, "workspace").text : _("none"),
          determinism_of(algorithm));
    print_to(STREAM_OUT, algorithm == fastest ? GOOD : PLAIN, "%.*s\n", length, bar);
}

static void show_choices(Value pass) {
    Value pin = cudnnctl_member(pass, "pin");
    if (cudnnctl_member(pass, "steady_ms")) {
        print(_("  The first call (%s) took %.4g ms, against %.4g ms in the steady state.\n"),
              text_of(pass, "first_call_algorithm"), decimal_of(pass, "first_call_ms"), decimal_of(pass, "steady_ms"));
    }
    if (cudnnctl_member(pass, "autotune_ms")) {
        print(_("  Autotuning took %.4g ms, and picks %s.\n"), decimal_of(pass, "autotune_ms"),
              text_or(pass, "autotuned", _("none")));
    }
    print(_("  The heuristic picks %s"), text_or(pass, "heuristic", _("none")));
    if (count_of(pass, "algorithms") > 1 && text_is(pass, "heuristic", text_of(pass, "fastest"))) {
        print(_(", which is the fastest"));
    } else if (count_of(pass, "algorithms") > 1 && cudnnctl_member(pass, "heuristic_slowdown")) {
        print(_(", which takes %.2f times as long as %s"), decimal_of(pass, "heuristic_slowdown"),
              text_of(pass, "fastest"));
    }
    print(".\n");
    if (pin) {
        print(_("  To pin %s, pass %s and a workspace of %lld bytes.\n"), text_of(pass, "fastest"),
              text_of(pin, "constant"), number_of(pin, "workspace"));
    }
}

static void show_run(Value run) {
    Value gpu = cudnnctl_member(run, "gpu");
    show_target(run);
    if (gpu) {
        print(_("cuDNN    %s on GPU %lld (%s, compute capability %s)"), version_of(run), number_of(gpu, "index"),
              text_of(gpu, "name"), text_of(gpu, "capability"));
        print(cudnnctl_member(run, "handle_ms") ? _("; cudnnCreate took %.4g ms\n") : "\n",
              decimal_of(run, "handle_ms"));
    }
    EACH_ITEM (pass, run, "passes") {
        print("\n%-23s %10s %9s %8s %9s  %-13s speed\n", text_of(pass, "pass"), "median ms", "spread ms", "TFLOPS",
              "workspace", "deterministic");
        EACH_ITEM (algorithm, pass, "algorithms") {
            show_algorithm(algorithm, find_item(pass, "algorithms", "name", text_of(pass, "fastest")));
        }
        show_choices(pass);
    }
    EACH_ITEM (setting, count_of(run, "passes") ? run : NULL, "autotuning") {
        print(_("%s cannot be told an algorithm, but can find the fastest: %s\n"), text_of(setting, "framework"),
              text_of(setting, "setting"));
    }
    if (!text_is(run, "status", "passed")) {
        print_mark(text_is(run, "status", "failed") ? BAD : CAUTION);
        print("%s: %s\n", _(text_of(run, "status")), text_of(run, "message"));
    }
}

// One algorithm in every run; each run's fastest for NULL. Ratios are to the first run that timed it.
static void compare_row(Value result, const char *pass_name, const char *name) {
    double first = 0;
    print("  %-21s", name ? name : _("the fastest"));
    EACH_ITEM (run, result, "runs") {
        Value pass = find_item(run, "passes", "pass", pass_name);
        double median =
            decimal_of(find_item(pass, "algorithms", "name", name ? name : text_of(pass, "fastest")), "median_ms");
        first = first > 0 ? first : median;
        if (median > 0) {
            print(" %10.4f (%5.2fx)", median, median / first);
        } else {
            print(" %10s %8s", "-", "");
        }
    }
    print("\n");
}

static void show_comparison(Value result) {
    Value fullest = NULL;
    EACH_ITEM (run, result, "runs") {
        fullest = count_of(run, "passes") > count_of(fullest, "passes") ? run : fullest;
    }
    EACH_ITEM (pass, fullest, "passes") {
        print("\n%-15s (in ms)", text_of(pass, "pass"));
        EACH_ITEM (run, result, "runs") {
            print(" %10s %8s", version_of(run), "");
        }
        print("\n");
        EACH_ITEM (algorithm, pass, "algorithms") {
            compare_row(result, text_of(pass, "pass"), text_of(algorithm, "name"));
        }
        compare_row(result, text_of(pass, "pass"), NULL);
    }
}

void show_bench(Value result, Style style) {
    if (style.csv) {
        show_bench_csv(result);
        return;
    }
    show_problem(result);
    EACH_ITEM (run, result, "runs") {
        print("%s", count_of(result, "runs") > 1 ? "\n" : "");
        show_run(run);
    }
    if (count_of(result, "runs") > 1) {
        show_comparison(result);
    }
    show_findings(result);
}
