// install and use.
#include "changes.h"
#include "sections.h"

void show_install(Value result, Style style) {
    Value release = cudnnctl_member(result, "release");
    Value target = cudnnctl_member(result, "target");
    EACH_ITEM (warning, result, "warnings") {
        print_to(STREAM_OUT, CAUTION, _("warning: %s\n"), cudnnctl_text(warning));
    }
    print("%s", text_of(release, "label"));
    if (text_is(release, "verdict", "nvidia")) {
        print(_(" (NVIDIA's bytes)"));
    }
    if (target) {
        print(_(" -> %s at %s"), text_of(target, "label"), text_of(target, "path"));
    }
    print("\n");
    show_downloads(result);
    show_steps(STREAM_OUT, result, style.verbose || flag_of(result, "dry_run"));
    show_layers(result, style.verbose);
    show_ending(result);
}
