#include "commands.h"

#include <string.h>

static void show_available(Value result) {
    const char *line = "";
    EACH_ITEM (release, result, "available") {
        bool is_cuda = text_is(release, "product", "cuda");
        const char *heading = is_cuda ? "CUDA" : text_of(release, "cudnn");
        if (strcmp(heading, line) != 0) {
            print(is_cuda ? _("%s%s, as cuda@VERSION:") : _("%scuDNN %-10s for CUDA"), *line ? "\n" : "", heading);
        }
        print(" %s%s", text_of(release, "cuda"), flag_of(release, "needs_login") ? "*" : "");
        line = heading;
    }
    print(_("\n* NVIDIA asks for a login; `cudnnctl install VERSION` names the file and the page.\n"));
}

static void show_stored(Value release, Style style) {
    print("%s %-32s %7s  %s\n", text_or(release, "active", NULL) ? "*" : " ", text_of(release, "label"),
          size_of(release, "size").text, text_of(release, style.verbose ? "path" : "id"));
    if (text_or(release, "problem", NULL)) {
        print_to(STREAM_OUT, BAD, _("    damaged: %s; install it again\n"), text_of(release, "problem"));
    }
    if (!count_of(release, "used_by") && !text_or(release, "active", NULL)) {
        print_to(STREAM_OUT, FAINT, _("    not in use\n"));
    }
    EACH_ITEM (use, release, "used_by") {
        if (text_or(use, "change", NULL)) {
            print(_("    %-8s %s (change %s)\n"), text_of(use, "kind"), text_of(use, "path"), text_of(use, "change"));
        } else {
            print("    %-8s %s\n", text_of(use, "kind"), text_of(use, "path"));
        }
    }
}

// Those that the stored versions do not account for, and those that are amiss.
static void show_other_places(Value result) {
    bool has_heading = false;
    EACH_ITEM (place, result, "places") {
        const char *problem = text_or(place, "problem", NULL);
        if (flag_of(place, "stored") && !problem) {
            continue;
        }
        if (!has_heading) {
            print(_("Also in these places; `cudnnctl unuse` takes it out:\n"));
            has_heading = true;
        }
        print("    %-8s %s: %s\n", text_of(place, "kind"), text_of(place, "path"), text_of(place, "label"));
        if (problem) {
            print_to(STREAM_OUT, CAUTION, "             %s\n", problem);
        }
    }
}

static void show_disk(Value disk) {
    if (!cudnnctl_number(cudnnctl_member(disk, "total"))) {
        return;
    }
    print(_("Disk: %s stored, %s of downloads, %s of backups\n"), size_of(disk, "store").text,
          size_of(disk, "cache").text, size_of(disk, "backups").text);
    print_to(STREAM_OUT, FAINT, _("`cudnnctl clean` frees what nothing needs.\n"));
}

void show_list(Value result, Style style) {
    if (cudnnctl_member(result, "available")) {
        show_available(result);
        return;
    }
    if (!count_of(result, "versions")) {
        print(_("No cuDNN is stored yet; add one with: cudnnctl install VERSION (or ARCHIVE)\n"));
    }
    EACH_ITEM (release, result, "versions") {
        show_stored(release, style);
    }
    show_other_places(result);
    EACH_ITEM (active, result, "active") {
        print(_("Active here: %s, %s\n"), text_of(active, "label"), text_of(active, "reason"));
    }
    show_disk(cudnnctl_member(result, "disk"));
}
