#include "sections.h"

void show_snapshot(Value result, Style style) {
    (void)style;
    show_target(result);
    print(_("Wrote %s, with user and computer names replaced. It replays with: cudnnctl doctor --from FILE\n"),
          text_of(result, "path"));
}
