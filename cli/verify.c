#include "sections.h"

void show_verify(Value result, Style style) {
    (void)style;
    show_target(result);
    show_layers(result, true);
}
