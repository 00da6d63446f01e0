#include "core/base/format.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 16, LONGEST_DIRECTIVE = 16, LONGEST_INT = 11 };

typedef enum { TYPE_NONE, TYPE_INT, TYPE_LONG, TYPE_LONG_LONG, TYPE_SIZE, TYPE_DOUBLE, TYPE_POINTER } Type;

// Reads "2$" and moves past it. Gives 0 where there is no such number.
static size_t read_position(const char **at) {
    size_t digits = strspn(*at, "0123456789");
    if (!digits || (*at)[digits] != '$') {
        return 0;
    }
    size_t position = strtoul(*at, NULL, 10);
    *at += digits + 1;
    return position;
}

// The next '%' that takes an argument, or NULL.
static const char *next_directive(const char *format) {
    while ((format = strchr(format, '%')) && format[1] == '%') {
        format += 2;
    }
    return format;
}

// The letter that ends the directive which `at` is inside of.
static const char *conversion_of(const char *at) {
    return at + strspn(at, "0123456789$*.-+ #hlz");
}

static Type type_of(const char *conversion) {
    if (strchr("sp", *conversion)) {
        return TYPE_POINTER;
    }
    if (strchr("eEfFgG", *conversion)) {
        return TYPE_DOUBLE;
    }
    if (conversion[-1] == 'l') {
        return conversion[-2] == 'l' ? TYPE_LONG_LONG : TYPE_LONG;
    }
    return conversion[-1] == 'z' ? TYPE_SIZE : TYPE_INT;
}

static bool note_type(Type *types, size_t position, Type type) {
    if (position < 1 || position > MOST_ARGUMENTS) {
        return false;
    }
    types[position] = type;
    return true;
}

// Fills `types` from index 1 on.
static bool read_types(const char *format, Type *types) {
    for (const char *at = format; (at = next_directive(at));) {
        const char *conversion = conversion_of(++at);
        if (!*conversion || conversion - at > LONGEST_DIRECTIVE ||
            !note_type(types, read_position(&at), type_of(conversion))) {
            return false;
        }
        while (at <= conversion) {
            if (*at++ == '*' && !note_type(types, read_position(&at), TYPE_INT)) {
                return false;
            }
        }
    }

    for (size_t position = 2; position <= MOST_ARGUMENTS; position++) {
        if (types[position] && !types[position - 1]) {
            return false;
        }
    }
    return true;
}

// NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-valist.Uninitialized): the types differ, and callers copy the list
static void skip_to(va_list *arguments, const Type *types, size_t position) {
    for (size_t i = 1; i < position; i++) {
        if (types[i] == TYPE_POINTER) {
            (void)va_arg(*arguments, void *);
        } else if (types[i] == TYPE_DOUBLE) {
            (void)va_arg(*arguments, double);
        } else if (types[i] == TYPE_SIZE) {
            (void)va_arg(*arguments, size_t);
        } else if (types[i] == TYPE_LONG_LONG) {
            (void)va_arg(*arguments, long long);
        } else if (types[i] == TYPE_LONG) {
            (void)va_arg(*arguments, long);
        } else {
            (void)va_arg(*arguments, int);
        }
    }
}
// NOLINTEND(bugprone-branch-clone,clang-analyzer-valist.Uninitialized)

static int int_argument(va_list arguments, const Type *types, size_t position) {
    va_list rest;
    va_copy(rest, arguments);
    skip_to(&rest, types, position);
    int value = va_arg(rest, int);
    va_end(rest);
    return value;
}

// Prints the directive at `*at` as a plain one, with the figures in place of its stars, and moves past it.
static int print_directive(char *buffer, size_t size, const char **at, const Type *types, va_list arguments) {
    const char *conversion = conversion_of(++*at);
    size_t position = read_position(at);
    char plain[LONGEST_DIRECTIVE * LONGEST_INT] = "%";
    size_t used = 1;
    while (*at <= conversion) {
        char next = *(*at)++;
        if (next != '*') {
            plain[used++] = next;
            continue;
        }
        int figure = int_argument(arguments, types, read_position(at));
        if (figure < 0 && plain[used - 1] == '.') {
            used--; // a negative precision is none
        } else {
            used += (size_t)snprintf(plain + used, sizeof plain - used, "%d", figure);
        }
    }
    plain[used] = '\0';

    va_list rest;
    va_copy(rest, arguments);
    skip_to(&rest, types, position);
    int length = vsnprintf(buffer, size, plain, rest);
    va_end(rest);
    return length;
}

static bool has_positions(const char *format) {
    const char *first = next_directive(format);
    if (!first) {
        return false;
    }
    first++;
    return read_position(&first) != 0;
}

int format_into(char *buffer, size_t size, const char *format, va_list arguments) {
    if (!has_positions(format)) {
        return vsnprintf(buffer, size, format, arguments);
    }
    Type types[MOST_ARGUMENTS + 1] = {TYPE_NONE};
    if (!read_types(format, types)) {
        return -1;
    }

    size_t used = 0;
    for (const char *at = format; *at;) {
        char *end = used < size ? buffer + used : NULL;
        size_t room = used < size ? size - used : 0;
        int length;
        if (at[0] == '%' && at[1] != '%') {
            length = print_directive(end, room, &at, types, arguments);
        } else {
            length = snprintf(end, room, "%c", *at);
            at += *at == '%' ? 2 : 1;
        }
        if (length < 0) {
            return -1;
        }
        used += (size_t)length;
    }
    return (int)used;
}
