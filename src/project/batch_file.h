// Lines for cmd as a whole batch file, whatever the console's code page.
#ifndef PROJECT_BATCH_FILE_H
#define PROJECT_BATCH_FILE_H

#include "core/base/list.h"

// With `keeps_letters`, the next such file can still spell the values that this one replaces.
const char *batch_file(Context *ctx, List lines, List old_values, bool keeps_letters);

#endif
