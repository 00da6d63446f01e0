// Output that another program reads, and that is therefore neither translated nor cleaned.
#ifndef CLI_VERBATIM_H
#define CLI_VERBATIM_H

#include "output.h"

void write_verbatim(const char *text);
void write_json(const char *json);
// One short piece of a script or page of our own.
void emit(const char *format, ...) FORMATS(1);
// While this is on, what is emitted is the inside of a JSON string.
void emit_into_json(bool on);

#endif
