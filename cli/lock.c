// lock and sync.
#include "changes.h"
#include "sections.h"

void show_lock(Value result, Style style) {
    print(_("cuDNN %s with CUDA %s -> %s\n"), text_of(result, "cudnn"), text_of(result, "cuda"),
          text_of(result, "path"));
    show_downloads(result);
    show_steps(STREAM_OUT, result, style.verbose);
    show_ending(result);
}

void show_sync(Value result, Style style) {
    print(_("%s locks cuDNN %s with CUDA %s\n"), text_of(result, "path"), text_of(result, "cudnn"),
          text_of(result, "cuda"));
    EACH_ITEM (sentence, result, "drift") {
        print_to(STREAM_OUT, CAUTION, flag_of(result, "changed") ? _("before: %s\n") : _("drift: %s\n"),
                 cudnnctl_text(sentence));
    }
    if (flag_of(result, "check")) {
        print(count_of(result, "drift") ? _("To bring this computer into line: cudnnctl sync\n")
                                        : _("This computer matches it.\n"));
        return;
    }
    show_downloads(result);
    show_steps(STREAM_OUT, result, style.verbose);
    show_ending(result);
}
