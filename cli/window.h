// When Explorer has started the program: by a double click, or for something that was dropped on it.
#ifndef CLI_WINDOW_H
#define CLI_WINDOW_H

#include <stdbool.h>

// Runs doctor and offers the fix, or installs a dropped archive, and then keeps the window open. Returns false, having
// done nothing, for any other start.
bool run_in_own_window(int argc, char **argv, int (*run)(int argc, char **argv), int *status);

#endif
