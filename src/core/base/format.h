// vsnprintf with the numbered arguments that translations use, such as %2$s. MinGW's has none.
#ifndef CORE_BASE_FORMAT_H
#define CORE_BASE_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

// Negative for a format that numbers only some of its arguments, leaves a number out, or has more than 16.
int format_into(char *buffer, size_t size, const char *format, va_list arguments);

#endif
