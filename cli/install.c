// install and use.
#include "sections.h"

void show_install(Value result, Style style) {
    Value release = cudnnctl_member(result, "release");
    Value target = cudnnctl_member(result, "target");
    bool dry_run = flag_of(result, "dry_run");
    EACH_ITEM (warning, result, "warnings") {
        print_to(STREAM_OUT, CAUTION, "warning: %s\n", cudnnctl_text(warning));
    }
    print("cuDNN %s for CUDA %s", text_of(release, "cudnn"), text_of(release, "cuda"));
    if (text_is(release, "verdict", "nvidia")) {
        print(" (NVIDIA's bytes)");
    }
    if (target) {
        print(" -> %s at %s", text_of(target, "label"), text_of(target, "path"));
    }
    print("\n");
    show_steps(STREAM_OUT, result, style.verbose || dry_run);
    show_layers(result, style.verbose);
    if (!count_of(result, "steps")) {
        print("It was already there; nothing changed.\n");
    } else if (dry_run) {
        print("This was a dry run; nothing changed.\n");
    } else {
        print("This is change %s; `cudnnctl undo` takes it back.\n", text_of(result, "change"));
    }
}
