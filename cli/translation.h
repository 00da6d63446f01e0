// The library's marks for texts (docs/translating.md), by way of its public header.
#ifndef CLI_TRANSLATION_H
#define CLI_TRANSLATION_H

#include "cudnnctl.h"

#ifdef __GNUC__
#define GIVES_FORMAT(at) __attribute__((format_arg(at)))
#else
#define GIVES_FORMAT(at)
#endif

// NOLINTNEXTLINE(bugprone-reserved-identifier): gettext's own name for it
#define _(text) spoken(NULL, text)
#define C_(context, text) spoken(context, text)
#define P_(one, many, count) spoken_plural(one, many, count)
#define N_(text) text
#define NC_(context, text) text

// From now on, text is in that request's language; English for NULL.
void speak_as(const cudnnctl_request *request);

const char *spoken(const char *context, const char *text) GIVES_FORMAT(2);
const char *spoken_plural(const char *one, const char *many, size_t count) GIVES_FORMAT(1) GIVES_FORMAT(2);

#endif
