#include "commands.h"

enum { MOST_MATCHES_SHOWN = 8 };

static void show_lines(Value holder, const char *key, Tone tone, const char *prefix) {
    EACH_ITEM (line, holder, key) {
        print_to(STREAM_OUT, tone, "%s%s\n", prefix, cudnnctl_text(line));
    }
}

static void show_joined(const char *heading, Value holder, const char *separator) {
    EACH_ITEM (label, holder, "constraints") {
        print("%s%s", heading, cudnnctl_text(label));
        heading = separator;
    }
    print(":\n");
}

static const char *fit_words(Value match) {
    if (text_is(match, "fit", "tested")) {
        return _("the makers tested this");
    }
    return text_is(match, "fit", "should-work") ? _("should work") : _("unknown");
}

void show_match(Value result, Style style) {
    Value conflict = cudnnctl_member(result, "conflict");
    if (conflict) {
        show_joined(_("Nothing fits "), conflict, _(" together with "));
        show_lines(conflict, "reasons", PLAIN, "  ");
        print(_("Ways out, the smallest first:\n"));
        show_lines(conflict, "ways_out", PLAIN, "  - ");
        return;
    }
    show_joined(_("For "), result, ", ");
    print_to(STREAM_OUT, FAINT, "  %-8s %-10s %s\n", "CUDA", "cuDNN", _("driver from"));
    size_t count = 0;
    EACH_ITEM (match, result, "matches") {
        // What users report against a match is shown wherever it ranks.
        if (count++ < MOST_MATCHES_SHOWN || style.verbose || count_of(match, "reports")) {
            print("  %-8s %-10s %-12s %s\n", text_of(match, "cuda"), text_or(match, "cudnn", _("none")),
                  text_of(match, "min_driver"), fit_words(match));
            show_lines(count == 1 || style.verbose ? match : NULL, "reasons", FAINT, "      ");
            show_lines(match, "reports", CAUTION, _("      but "));
        }
    }
    if (count > MOST_MATCHES_SHOWN && !style.verbose) {
        print(_("-v shows all %zu, with the reasons for each.\n"), count);
    }
}
