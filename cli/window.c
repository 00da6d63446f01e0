#include "window.h"

#include "suggestions.h"

#include <string.h>

bool run_in_own_window(int argc, char **argv, int (*run)(int argc, char **argv), int *status) {
    const char *command = argc == 2 && !cudnnctl_command_named(argv[1]) ? command_for_path(argv[1]) : NULL;
    if ((argc > 1 && !command) || !console_is_own_window()) {
        return false;
    }
    char *words[] = {argv[0], (char *)(command ? command : "doctor"), argv[1], NULL};
    *status = run(argc + 1, words);
    if (*status == CUDNNCTL_PROBLEM && strcmp(words[1], "doctor") == 0) {
        words[1] = "fix";
        print("\n");
        *status = run(argc + 1, words);
    }
    cudnnctl_request *language = cudnnctl_request_new();
    cudnnctl_set_language(language, "auto");
    speak_as(language);
    if (!command) {
        print(_("\nTo check one environment or program, drop its folder on cudnnctl.exe. To install a cuDNN archive, "
                "drop that.\n"));
    }
    print_to(STREAM_ERROR, PLAIN, _("\nPress Enter to close this window."));
    char line[64];
    console_read_line(line, sizeof line);
    speak_as(NULL);
    cudnnctl_request_free(language);
    return true;
}
