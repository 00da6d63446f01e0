#include "verbatim.h"

#include "changes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_PIECE = 512, FIRST_SURROGATE = 0xD800, SECOND_SURROGATE = 0xDC00, PLANE = 0x10000 };

void write_verbatim(const char *text) {
    if (!console_is_terminal(STREAM_OUT)) {
        console_write(STREAM_OUT, text, strlen(text));
        return;
    }
    for (size_t length; *text; text += length + strspn(text + length, "\r\n")) {
        length = strcspn(text, "\r\n");
        print("%.*s\n", (int)length, text);
    }
}

static bool into_json;

void emit_into_json(bool on) {
    into_json = on;
}

void emit(const char *format, ...) {
    char piece[LONGEST_PIECE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    for (const char *at = piece; *at;) {
        size_t plain = into_json ? strcspn(at, "\n\"\\") : strlen(at);
        console_write(STREAM_OUT, at, plain);
        at += plain;
        if (*at) {
            console_write(STREAM_OUT, (const char[]){'\\', (char)(*at == '\n' ? 'n' : *at)}, 2);
            at++;
        }
    }
}

// Read as GBK, the last byte of a UTF-8 character would swallow the quote after it.
void write_json(const char *json) {
    bool escapes = console_misreads_utf8();
    for (const unsigned char *at = (const unsigned char *)json; *at;) {
        const unsigned char *start = at;
        while (*at && (*at < 0x80 || !escapes)) {
            at++;
        }
        console_write(STREAM_OUT, (const char *)start, (size_t)(at - start));
        int following = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        unsigned point = *at ? *at++ & 0x3FU >> following : 0;
        for (; following > 0; following--) {
            point = point << 6 | (*at++ & 0x3FU);
        }
        if (point >= PLANE) {
            emit("\\u%04X\\u%04X", FIRST_SURROGATE + ((point - PLANE) >> 10), SECOND_SURROGATE + (point & 0x3FF));
        } else if (point) {
            emit("\\u%04X", point);
        }
    }
}
