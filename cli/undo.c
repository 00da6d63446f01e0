#include "sections.h"

void show_undo(Value result, Style style) {
    bool dry_run = flag_of(result, "dry_run");
    if (!text_or(result, "change", NULL)) {
        return;
    }
    print(dry_run ? _("Would undo change %s: %s\n") : _("Undid change %s: %s\n"), text_of(result, "change"),
          text_of(result, "summary"));
    show_steps(STREAM_OUT, result, style.verbose || dry_run);
}
