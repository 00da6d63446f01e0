#include "commands.h"

void show_list(Value result, Style style) {
    if (!count_of(result, "versions")) {
        print("No cuDNN is stored yet; add one with: cudnnctl install ARCHIVE\n");
    }
    EACH_ITEM (release, result, "versions") {
        print("%-10s CUDA %-7s %7s  %s\n", text_of(release, "cudnn"), text_of(release, "cuda"),
              size_of(release, "size").text, text_of(release, style.verbose ? "path" : "id"));
        if (text_or(release, "problem", NULL)) {
            print_to(STREAM_OUT, BAD, "  damaged: %s; install its archive again\n", text_of(release, "problem"));
        }
        if (!count_of(release, "used_by")) {
            print_to(STREAM_OUT, FAINT, "  not in use\n");
        }
        EACH_ITEM (use, release, "used_by") {
            print("  %-8s %s (change %s)\n", text_of(use, "kind"), text_of(use, "path"), text_of(use, "change"));
        }
    }
}
