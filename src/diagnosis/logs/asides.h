// The lines that a program prints in passing, and goes on after: its warnings, notes and fall-backs.
#ifndef DIAGNOSIS_LOGS_ASIDES_H
#define DIAGNOSIS_LOGS_ASIDES_H

#include "core/base/str.h"

typedef enum { ASIDE_WARNING, ASIDE_LOGGED_ERROR } AsideLevel;

// Without those up to that level.
const char *without_asides(Context *ctx, const char *log, AsideLevel level);

#endif
