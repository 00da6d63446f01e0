// env and flags, whose output is read by other programs.
#include "changes.h"
#include "sections.h"
#include "verbatim.h"

void show_env(Value result, Style style) {
    (void)style;
    write_verbatim(text_of(result, "script"));
    if (console_is_terminal(STREAM_OUT)) {
        print_to(STREAM_ERROR, FAINT,
                 _("\nThis only printed the commands. To run them, or with --off to go back:\n"
                   "  bash, zsh    eval \"$(cudnnctl env)\"\n  fish         cudnnctl env --shell fish | source\n"
                   "  PowerShell   cudnnctl env --shell powershell | Invoke-Expression\n"
                   "  cmd          cudnnctl env --shell cmd > \"%%TEMP%%\\env.cmd\" && call \"%%TEMP%%\\env.cmd\"\n"));
    }
}

void show_build_flags(Value result, Style style) {
    if (text_or(result, "path", NULL)) {
        show_steps(STREAM_OUT, result, style.verbose);
        show_ending(result);
    } else {
        write_verbatim(text_of(result, "text"));
    }
}
