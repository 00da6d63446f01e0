#include "sections.h"

void show_remove(Value result, Style style) {
    show_steps(STREAM_OUT, result, style.verbose);
    if (flag_of(result, "dry_run")) {
        print("This was a dry run; nothing changed.\n");
    } else {
        print("Removed cuDNN %s from the store, as change %s.\n", text_of(cudnnctl_member(result, "release"), "cudnn"),
              text_of(result, "change"));
    }
}
