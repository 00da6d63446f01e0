#include "console.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *file_of(Stream stream) {
    return stream == STREAM_OUT ? stdout : stderr;
}

void console_write(Stream stream, const char *text, size_t length) {
    if (stream == STREAM_ERROR) {
        (void)fflush(stdout);
    }
    (void)fwrite(text, 1, length, file_of(stream));
}

bool console_is_terminal(Stream stream) {
    return isatty(fileno(file_of(stream)));
}

bool console_has_colour(Stream stream) {
    const char *terminal = getenv("TERM");
    return console_is_terminal(stream) && terminal && strcmp(terminal, "dumb") != 0;
}

bool console_can_ask(void) {
    return isatty(STDIN_FILENO) && console_is_terminal(STREAM_ERROR);
}

bool console_read_line(char *line, size_t size) {
    return fgets(line, (int)size, stdin) != NULL;
}

int main(int argc, char **argv) {
    return cli_main(argc, argv);
}
