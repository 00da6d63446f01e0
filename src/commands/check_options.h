// What verify and bench share: which cuDNN, and which GPU, the options mean.
#ifndef COMMANDS_CHECK_OPTIONS_H
#define COMMANDS_CHECK_OPTIONS_H

#include "verify/verify.h"

// From TARGET, --toolkit or --with.
const Target *tried_target(Operation *op, Machine *machine, Verification *verification);
const Target *stored_target(Operation *op, const char *version, Verification *verification);
// --gpu
MUST_CHECK bool gpu_option(Operation *op, Verification *verification);
// `text` is the value of --`name`; a usage failure unless it is a whole number in that range.
MUST_CHECK bool read_number(Context *ctx, const char *name, const char *text, int least, int most, int *number);

#endif
