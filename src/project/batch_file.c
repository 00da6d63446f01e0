// cmd reads a batch file in the console's code page, which may lack the letters of a folder's name. Those letters
// are already in its variables, so the file stays ASCII and takes them from there.
#include "project/batch_file.h"

#include "core/os/system.h"

#include <string.h>

#define LETTERS "CUDNNCTL_TEXT"

enum { LONGEST_LINE = 8100 };

static size_t run_length(const char *text, bool ascii) {
    size_t length = 0;
    while (text[length] && !(text[length] & 0x80) == ascii) {
        length++;
    }
    return length;
}

static size_t utf16_length(const char *text, size_t bytes) {
    size_t units = 0;
    for (size_t i = 0; i < bytes; i++) {
        units += (text[i] & 0xC0) != 0x80;
        units += (text[i] & 0xF8) == 0xF0;
    }
    return units;
}

// NULL when the value lacks the run.
static const char *substring(Context *ctx, const char *name, const char *value, const char *run) {
    const char *found = strstr(value, run);
    return found ? str_format(ctx, "%%%s:~%zu,%zu%%", name, utf16_length(value, (size_t)(found - value)),
                              utf16_length(run, strlen(run)))
                 : NULL;
}

static const char *from_any_variable(Context *ctx, const char *run) {
    EACH (const char, variable, os_variables(ctx)) {
        const char *name = str_slice(
            ctx, variable, strspn(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"));
        const char *reference =
            *name && variable[strlen(name)] == '=' ? substring(ctx, name, variable + strlen(name) + 1, run) : NULL;
        if (reference) {
            return reference;
        }
    }
    return NULL;
}

static List runs_in(Context *ctx, List texts) {
    List runs = {0};
    EACH (const char, text, texts) {
        for (const char *at = text; *(at += run_length(at, true)); at += run_length(at, false)) {
            str_add_once(ctx, &runs, str_slice(ctx, at, run_length(at, false)));
        }
    }
    return runs;
}

static const char *spelled(Context *ctx, const char *line, const char *letters) {
    List pieces = {0};
    for (bool ascii = true; *line; ascii = !ascii) {
        const char *run = str_slice(ctx, line, run_length(line, ascii));
        list_add(ctx, &pieces, ascii ? run : substring(ctx, LETTERS, letters, run));
        line += strlen(run);
    }
    return str_join(ctx, pieces, "");
}

static const char *in_utf8(Context *ctx, List lines) {
    return str_format(ctx,
                      "@for /f \"tokens=2 delims=:.\" %%%%p in ('chcp') do @set \"" LETTERS
                      "=%%%%p\"\r\n@chcp 65001 >nul\r\n%s\r\n"
                      "@chcp %%" LETTERS "%% >nul\r\n@set \"" LETTERS "=\"\r\n",
                      str_join(ctx, lines, "\r\n"));
}

const char *batch_file(Context *ctx, List lines, List old_values, bool keeps_letters) {
    List texts = lines;
    list_add_all(ctx, &texts, old_values);
    List runs = runs_in(ctx, texts);
    List sources = {0};
    EACH (const char, run, runs) {
        list_add(ctx, &sources, from_any_variable(ctx, run));
    }
    List script =
        list_of(ctx, runs.count ? str_format(ctx, "@set \"" LETTERS "=%s\"", str_join(ctx, sources, "")) : NULL);
    EACH (const char, line, lines) {
        list_add(ctx, &script, spelled(ctx, line, str_join(ctx, runs, "")));
    }
    list_add(ctx, &script, keeps_letters && runs.count ? NULL : "@set \"" LETTERS "=\"");
    bool fits = sources.count == runs.count;
    EACH (const char, line, script) {
        fits &= strlen(line) < LONGEST_LINE;
    }
    return fits ? str_format(ctx, "%s\r\n", str_join(ctx, script, "\r\n")) : in_utf8(ctx, lines);
}
