// How the changing commands end their reports.
#ifndef CLI_CHANGES_H
#define CLI_CHANGES_H

#include "output.h"

void show_downloads(Value result);
// The change's number, or that there was none.
void show_ending(Value result);

#endif
