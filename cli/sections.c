#include "sections.h"

#include <stdio.h>
#include <string.h>

void show_target(Value result) {
    Value target = cudnnctl_member(result, "target");
    const char *path = text_or(target, "path", NULL);
    print(path ? _("Target   %s at %s") : _("Target   %s%s"), text_of(target, "label"), path ? path : "");
    print_to(STREAM_OUT, FAINT, " (%s)\n", text_of(target, "reason"));
}

const char *rule_text(const char *rule) {
    static const char *const formats[] = {N_("full path, by %s"), N_("RPATH of %s"), N_("RUNPATH of %s")};
    static char text[512];
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        size_t length = strcspn(formats[i], "%");
        if (strncmp(rule, formats[i], length) == 0) {
            print_into(text, sizeof text, _(formats[i]), C_("requester", rule + length));
            return text;
        }
    }
    return _(rule);
}

static bool same_group(Value a, Value b) {
    int length = folder_length(text_of(a, "path"));
    return text_is(a, "action", text_of(b, "action")) && length == folder_length(text_of(b, "path")) &&
           strncmp(text_of(a, "path"), text_of(b, "path"), (size_t)length) == 0;
}

void show_steps(Stream stream, Value holder, bool each_file) {
    EACH_ITEM (step, holder, "steps") {
        const char *path = text_of(step, "path");
        size_t count = 0;
        Value first = NULL;
        EACH_ITEM (other, holder, "steps") {
            if (same_group(step, other) && count++ == 0) {
                first = other;
            }
        }
        if (each_file || count <= 2) {
            print_to(stream, PLAIN, "  %-8s %s\n", _(text_of(step, "action")), path);
        } else if (step == first) {
            print_to(stream, PLAIN, P_("  %-8s %zu file in %.*s\n", "  %-8s %zu files in %.*s\n", count),
                     _(text_of(step, "action")), count, folder_length(path), path);
        }
    }
}

bool has_error(Value result) {
    bool found = false;
    EACH_ITEM (finding, result, "findings") {
        found |= text_is(finding, "severity", "error");
    }
    return found;
}

void show_findings(Value result) {
    EACH_ITEM (finding, result, "findings") {
        Tone tone = text_is(finding, "severity", "error") ? BAD : CAUTION;
        print_to(STREAM_OUT, text_is(finding, "severity", "note") ? PLAIN : tone,
                 "%s: ", _(text_of(finding, "severity")));
        print("%s", text_of(finding, "message"));
        print_to(STREAM_OUT, FAINT, " [%s]\n", text_of(finding, "code"));
        if (!text_is(finding, "fix", _("nothing to do"))) {
            print(_("  fix: %s\n"), text_of(finding, "fix"));
        }
    }
}

static void show_loaded(Value holder) {
    EACH_ITEM (file, holder, "loaded") {
        print("       %s%s\n", text_of(file, "path"), flag_of(file, "as_predicted") ? "" : _(" (not as predicted)"));
    }
}

void show_layers(Value result, bool each_file) {
    int width = 0;
    EACH_ITEM (layer, result, "layers") {
        int length = (int)strlen(text_of(layer, "name"));
        width = length > width ? length : width;
    }
    EACH_ITEM (layer, result, "layers") {
        Tone tone = text_is(layer, "status", "failed") ? BAD : CAUTION;
        print_mark(text_is(layer, "status", "passed") ? GOOD : tone);
        print("%-*s %s: %s\n", width, text_of(layer, "name"), _(text_of(layer, "status")), text_of(layer, "message"));
        if (each_file && text_is(layer, "name", "load")) {
            show_loaded(result);
        }
        EACH_ITEM (framework, each_file && text_is(layer, "name", "framework") ? result : NULL, "frameworks") {
            show_loaded(framework);
        }
    }
    show_findings(result);
}
