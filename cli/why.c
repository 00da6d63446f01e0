#include "sections.h"

static void show_branches(Value holder, const char *key, int depth) {
    EACH_ITEM (node, holder, key) {
        print_mark(text_is(node, "status", "loaded") ? GOOD : BAD);
        print("%*s%s", depth * 2, "", text_of(node, "name"));
        bool shown_above = text_is(node, "rule", "already loaded");
        print_to(STREAM_OUT, FAINT, "  %s%s%s\n",
                 shown_above ? _("already loaded") : text_or(node, "path", _("not found")),
                 text_or(node, "by", NULL) ? _(", opened by ") : "", text_or(node, "by", ""));
        show_branches(node, "needs", depth + 1);
    }
}

static void show_places(Value result, bool all) {
    size_t unshown = 0;
    EACH_ITEM (place, result, "places") {
        bool empty = text_is(place, "found", "not there");
        if (empty && !flag_of(place, "tried") && !all) {
            unshown++;
            continue;
        }
        Tone tone = text_is(place, "found", "is there") ? GOOD : BAD;
        print_mark(flag_of(place, "chosen") ? tone : PLAIN);
        print("%-16s %s: %s", rule_text(text_of(place, "rule")), text_or(place, "folder", "/etc/ld.so.cache"),
              _(text_of(place, "found")));
        print("%s%s%s\n", text_or(place, "version", NULL) ? _(", version ") : "", text_or(place, "version", ""),
              flag_of(place, "tried") || empty ? "" : _(", but is never reached"));
    }
    if (unshown) {
        print_to(STREAM_OUT, FAINT, _("     and %zu later places that do not have it\n"), unshown);
    }
}

void show_why(Value result, Style style) {
    show_target(result);
    print(_("Library  %s, needed by %s\n"), text_of(result, "name"), C_("requester", text_of(result, "needed_by")));
    if (!text_is(result, "asked_as", text_of(result, "name"))) {
        print(_("         asked for as %s, by %s\n"), text_of(result, "asked_as"), text_of(result, "loaded_by"));
    }
    print("%s", count_of(result, "places") ? "\n" : "");
    show_places(result, style.verbose);
    if (text_or(result, "path", NULL)) {
        print(_("\nChosen   %s (%s)\n"), text_of(result, "path"), rule_text(text_of(result, "rule")));
    }
    if (!text_is(result, "status", "loaded")) {
        print_to(STREAM_OUT, BAD, _("\nResult   %s %s"), text_of(result, "status"), text_or(result, "symbol", ""));
        EACH_ITEM (name, result, "failed_imports") {
            print("%s ", cudnnctl_text(name));
        }
        print(_("\n         `cudnnctl doctor` gives the cause and the fix\n"));
    }
    if (count_of(result, "tree")) {
        print("\n");
    }
    show_branches(result, "tree", 0);
}
