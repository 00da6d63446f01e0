#include "commands.h"

#include <stdio.h>
#include <string.h>

#define CHANGING "dry-run yes machine-journal "
#define CONVOLUTION "preset n c h w k r s padding stride dtype layout pass algo repeat "
#define DOWNLOADING "source accept-license offline "
#define PLACING "for toolkit user machine cuda replace-bundled no-verify " CHANGING

const Command commands[] = {
    {"doctor", "[TARGET]", "show what will load, what is wrong and what to do", 1, " from pid markdown ",
     cudnnctl_doctor, show_doctor},
    {"fix", "[TARGET]", "repair what is wrong, as one change that can be undone", 1,
     " user machine " DOWNLOADING CHANGING, cudnnctl_fix, show_fix},
    {"explain", "[LOG|CODE|-]", "name the cause of an error message, or describe a finding's code", SIZE_MAX,
     " clipboard for from log-only ", cudnnctl_explain, show_explain},
    {"why", "LIBRARY [TARGET]", "show one library's search, place by place", 2, " from tree ", cudnnctl_why, show_why},
    {"match", "", "list the versions that fit together", 0, " framework cuda cudnn driver gpu platform ",
     cudnnctl_match, show_match},
    {"inspect", "ARCHIVE", "say what an archive is, and whether it is whole and NVIDIA's", 1, " cuda sha256 ",
     cudnnctl_inspect, show_inspect},
    {"install", "VERSION|ARCHIVE", "store cuDNN, or CUDA as cuda@VERSION, and place it", 1,
     " sha256 dev " DOWNLOADING PLACING, cudnnctl_install, show_install},
    {"use", "VERSION", "place a stored version, or pin it for this project", 1, " from-store fingerprint " PLACING,
     cudnnctl_use, show_install},
    {"run", "-- COMMAND...", "run one command with the chosen versions", SIZE_MAX, " with cuda ", cudnnctl_run, NULL},
    {"env", "", "print the commands that give a shell the chosen versions", 0, " with cuda shell off ", cudnnctl_env,
     show_env},
    {"verify", "[TARGET]", "check that cuDNN is whole, loads and computes", 1, " toolkit with cuda up-to gpu link ",
     cudnnctl_verify, show_verify},
    {"bench", "[TARGET]", "time a convolution with each of cuDNN's algorithms", 1,
     " toolkit with cuda gpu compare csv " CONVOLUTION, cudnnctl_bench, show_bench},
    {"list", "", "list the stored versions, and where each is in use", 0, " available cuda source offline ",
     cudnnctl_list, show_list},
    {"remove", "VERSION", "take an unused version out of the store", 1, " cuda cache " CHANGING, cudnnctl_remove,
     show_remove},
    {"history", "", "list past changes", 0, " forget " CHANGING, cudnnctl_history, show_history},
    {"undo", "[ID]", "take back a change, by default the last", 1, " keep-changed " CHANGING, cudnnctl_undo, show_undo},
    {"recover", "", "settle a change that was interrupted", 0, " keep-changed " CHANGING, cudnnctl_recover,
     show_recover},
    {"lock", "", "write cudnnctl.lock for this project", 0, " with cuda for vendor export output " DOWNLOADING CHANGING,
     cudnnctl_lock, show_lock},
    {"sync", "", "make this computer match cudnnctl.lock", 0, " check for vendor " DOWNLOADING CHANGING, cudnnctl_sync,
     show_sync},
    {"flags", "", "print the settings to build against cuDNN", 0,
     " cmake msbuild pkg-config with toolkit cuda onnxruntime output " CHANGING, cudnnctl_flags, show_build_flags},
    {"snapshot", "[TARGET]", "record this computer, for doctor --from and diff", 1, " output yes ", cudnnctl_snapshot,
     show_snapshot},
    {"diff", "FILE...", "show what differs between snapshots", SIZE_MAX, " ", cudnnctl_diff, show_diff},
    {"completions", "SHELL|man", "print completions for bash, zsh, fish or powershell, or the man page", 1, " ", NULL,
     NULL},
    {0},
};

const Flag flags[] = {
    {"framework", "NAME==VERSION", "a framework to fit; may be repeated", 0, NULL},
    {"cuda", "VERSION", "the CUDA to fit", 0, "match"},
    {"cudnn", "VERSION", "the cuDNN to fit", 0, NULL},
    {"driver", "VERSION", "the driver to fit, instead of this computer's", 0, NULL},
    {"gpu", "sm_NN", "the GPU to fit, instead of this computer's", 0, "match"},
    {"platform", "NAME", "windows-x86_64, linux-x86_64 or another", 0, NULL},
    {"clipboard", NULL, "read the message from the clipboard", 0, NULL},
    {"log-only", NULL, "do not examine this computer", 0, NULL},
    {"for", "TARGET", "one Python environment, or one program", 0, NULL},
    {"toolkit", "DIR|VERSION|auto", "the CUDA toolkit to use", 0, NULL},
    {"user", NULL, "the user's stored search path", 0, NULL},
    {"machine", NULL, "the whole computer's stored search path", 0, NULL},
    {"with", "VERSION", "a stored version, or cuda@VERSION", 0, NULL},
    {"cuda", "N", "the build for that CUDA, where there are several", 0, NULL},
    {"dev", NULL, "with cuda@VERSION: nvcc and the headers too", 0, NULL},
    {"available", NULL, "list the versions that can be downloaded", 0, NULL},
    {"source", "nvidia|pypi", "NVIDIA's archives, or its wheels on pip's index", 0, NULL},
    {"accept-license", NULL, "accept NVIDIA's licence for what is downloaded", 0, NULL},
    {"offline", NULL, "use only what has been downloaded before", 0, NULL},
    {"cache", NULL, "delete the kept downloads instead", 0, NULL},
    {"no-verify", NULL, "do not load it afterwards", 0, NULL},
    {"shell", "cmd|powershell|bash|zsh|fish", "the shell to print for", 0, NULL},
    {"off", NULL, "go back to how the shell was", 0, NULL},
    {"vendor", "[DIR]", "the folder of archives for offline sites; tools by default", 0, NULL},
    {"export", "conda|pip|docker", "write the matching file for that tool", 0, NULL},
    {"check", NULL, "change nothing, and fail on any drift", 0, NULL},
    {"cmake", NULL, "a CMake package config, which cmake -C takes too", 0, NULL},
    {"msbuild", NULL, "a Visual Studio property sheet", 0, NULL},
    {"pkg-config", NULL, "a .pc file", 0, NULL},
    {"onnxruntime", "DIR", "the settings for that unpacked ONNX Runtime too", 0, NULL},
    {"link", NULL, "also compile, link and run a small program", 0, NULL},
    {"sha256", "HEX", "the hash that the archive must have; outranks the built-in one", 0, NULL},
    {"replace-bundled", NULL, "replace the cuDNN that a framework brings, undoably", 0, NULL},
    {"up-to", "files|load|compute|train|framework", "the last layer to check", 0, NULL},
    {"gpu", "INDEX", "only that GPU, counted from 0", 0, NULL},
    {"preset", "NAME", "the shape of a common layer", 0, NULL},
    {"n", "N", "images in the batch", 0, NULL},
    {"c", "N", "input channels", 0, NULL},
    {"h", "N", "input height", 0, NULL},
    {"w", "N", "input width", 0, NULL},
    {"k", "N", "output channels", 0, NULL},
    {"r", "N", "filter height", 0, NULL},
    {"s", "N", "filter width", 0, NULL},
    {"padding", "N", "zeros around the input", 0, NULL},
    {"stride", "N", "the filter's step", 0, NULL},
    {"dtype", "fp32|tf32|fp16", "the precision", 0, NULL},
    {"layout", "nchw|nhwc", "the order of the dimensions", 0, NULL},
    {"pass", "forward|backward-data|backward-filter|all", "the pass to time", 0, NULL},
    {"algo", "NAME|all", "one algorithm, by name or number", 0, NULL},
    {"repeat", "N", "timed runs of each algorithm", 0, NULL},
    {"compare", "V1,V2", "run stored versions side by side", 0, NULL},
    {"csv", NULL, "print the figures as CSV", 0, NULL},
    {"from", "SNAPSHOT", "examine a recorded computer instead of this one", 0, NULL},
    {"pid", "ID", "list what a running process has really loaded", 0, NULL},
    {"markdown", NULL, "print a report to paste into a bug tracker", 0, NULL},
    {"tree", NULL, "also show who needs whom", 0, NULL},
    {"output", "FILE", "the file to write", 'o', NULL},
    {"forget", "ID", "delete the files that a change saved; it can then not be undone", 0, NULL},
    {"keep-changed", NULL, "leave alone what was changed since, and undo the rest", 0, NULL},
    {"dry-run", NULL, "show the plan, and change nothing", 0, NULL},
    {"yes", NULL, "answer yes to every question", 'y', NULL},
    {"machine-journal", NULL, NULL, 0, NULL},
    {"from-store", "DIR", NULL, 0, NULL},
    {"fingerprint", "HEX", NULL, 0, NULL},
    {"json", NULL, "print one JSON object", 0, NULL},
    {"verbose", NULL, "show every file", 'v', NULL},
    {"lang", "en|zh", "English or Simplified Chinese, instead of the system's language", 0, NULL},
    {"help", NULL, "show this help", 'h', NULL},
    {0},
};

const Command *find_command(const char *name) {
    const Command *command = commands;
    while (command->name && strcmp(command->name, name) != 0) {
        command++;
    }
    return command->name ? command : NULL;
}

static bool is_among(const char *names, const Flag *flag) {
    char word[64];
    (void)snprintf(word, sizeof word, " %s ", flag->name);
    return strstr(names, word) != NULL;
}

bool flag_is_common(const Flag *flag) {
    return is_among(" json verbose lang help ", flag);
}

bool command_takes(const Command *command, const Flag *flag) {
    return is_among(command->flags, flag) || flag_is_common(flag);
}

bool command_shows(const Command *command, const Flag *flag) {
    for (const Flag *other = flags; !flag->only && other->name; other++) {
        if (other->only && strcmp(other->name, flag->name) == 0 && strcmp(other->only, command->name) == 0) {
            return false;
        }
    }
    return flag->help && command_takes(command, flag) && (!flag->only || strcmp(flag->only, command->name) == 0);
}

const Flag *next_shown_flag(const Command *command, const Flag *flag) {
    while (flag->name && !command_shows(command, flag)) {
        flag++;
    }
    return flag->name ? flag : NULL;
}
