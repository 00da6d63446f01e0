#include "sections.h"

void show_bench(Value result, Style style) {
    (void)style;
    show_target(result);
}
