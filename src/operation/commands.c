// The one table of commands and options. Parsing, help, completions, the man page and the setters all read it.
#include "base/context.h"
#include "cudnnctl.h"

#include <string.h>

#define CHANGING "dry-run yes machine-journal report-to "
#define CONVOLUTION "preset n c h w k r s padding stride dtype layout pass algo repeat "
#define DOWNLOADING "source accept-license offline "
#define PLACING "for toolkit user machine cuda replace-bundled no-verify " CHANGING

typedef struct {
    cudnnctl_command command;
    const char *option_names; // each with a space on both sides
} CommandRow;

static const CommandRow commands[] = {
    {{"doctor", "[TARGET]", "show what will load, what is wrong and what to do", 1, cudnnctl_doctor},
     " from pid markdown "},
    {{"fix", "[TARGET]", "repair what is wrong, as one change that can be undone", 1, cudnnctl_fix},
     " user machine " DOWNLOADING CHANGING},
    {{"explain", "[LOG|CODE|-]", "name the cause of an error message, or describe a finding's code", SIZE_MAX,
      cudnnctl_explain},
     " clipboard for from log-only text "},
    {{"why", "LIBRARY [TARGET]", "show one library's search, place by place", 2, cudnnctl_why}, " from tree "},
    {{"match", "", "list the versions that fit together", 0, cudnnctl_match},
     " framework cuda cudnn driver gpu platform "},
    {{"inspect", "ARCHIVE", "say what an archive is, and whether it is whole and NVIDIA's", 1, cudnnctl_inspect},
     " cuda sha256 "},
    {{"install", "VERSION|ARCHIVE", "store cuDNN, or CUDA as cuda@VERSION, and place it", 1, cudnnctl_install},
     " sha256 dev " DOWNLOADING PLACING},
    {{"use", "VERSION", "place a stored version, or pin it for this project", 1, cudnnctl_use},
     " from-store fingerprint " PLACING},
    {{"unuse", "[VERSION] [TARGET]", "take cudnnctl's files or entries out of a place, or unpin this project", 2,
      cudnnctl_unuse},
     " for toolkit user machine " CHANGING},
    {{"run", "-- COMMAND...", "run one command with the chosen versions", SIZE_MAX, cudnnctl_run}, " with cuda "},
    {{"env", "", "print the commands that give a shell the chosen versions", 0, cudnnctl_env}, " with cuda shell off "},
    {{"verify", "[TARGET]", "check that cuDNN is whole, loads and computes", 1, cudnnctl_verify},
     " toolkit with cuda up-to gpu link "},
    {{"bench", "[TARGET]", "time a convolution with each of cuDNN's algorithms", 1, cudnnctl_bench},
     " toolkit with cuda gpu compare csv " CONVOLUTION},
    {{"list", "", "list the stored versions, and where each is in use", 0, cudnnctl_list},
     " for toolkit available cuda source offline "},
    {{"remove", "VERSION", "take an unused version out of the store", 1, cudnnctl_remove}, " cuda cache " CHANGING},
    {{"clean", "", "free the disk space that nothing needs", 0, cudnnctl_clean}, " all " CHANGING},
    {{"history", "", "list past changes", 0, cudnnctl_history}, " forget " CHANGING},
    {{"undo", "[ID]", "take back a change, by default the last", 1, cudnnctl_undo}, " keep-changed " CHANGING},
    {{"recover", "", "settle a change that was interrupted", 0, cudnnctl_recover}, " keep-changed " CHANGING},
    {{"lock", "", "write cudnnctl.lock for this project", 0, cudnnctl_lock},
     " with cuda for vendor export output " DOWNLOADING CHANGING},
    {{"sync", "", "make this computer match cudnnctl.lock", 0, cudnnctl_sync},
     " check for vendor " DOWNLOADING CHANGING},
    {{"flags", "", "print the settings to build against cuDNN", 0, cudnnctl_flags},
     " cmake msbuild pkg-config with toolkit cuda onnxruntime output " CHANGING},
    {{"snapshot", "[TARGET]", "record this computer, for doctor --from and diff", 1, cudnnctl_snapshot},
     " output yes "},
    {{"diff", "FILE...", "show what differs between snapshots", SIZE_MAX, cudnnctl_diff}, " "},
    {{"completions", "SHELL|man", "print completions for bash, zsh, fish or powershell, or the man page", 1, NULL},
     " "},
};

typedef struct {
    cudnnctl_option option;
    const char *only; // the one command that it has this meaning for; NULL for all others
} OptionRow;

#define OPTION(option_name, takes, text) .option.name = (option_name), .option.value = (takes), .option.help = (text)

static const OptionRow options[] = {
    {OPTION("framework", "NAME==VERSION", "a framework to fit; may be repeated")},
    {OPTION("cuda", "VERSION", "the CUDA to fit"), .only = "match"},
    {OPTION("cudnn", "VERSION", "the cuDNN to fit")},
    {OPTION("driver", "VERSION", "the driver to fit, instead of this computer's")},
    {OPTION("gpu", "sm_NN", "the GPU to fit, instead of this computer's"), .only = "match"},
    {OPTION("platform", "NAME", "windows-x86_64, linux-x86_64 or another")},
    {OPTION("clipboard", NULL, "read the message from the clipboard")},
    {OPTION("log-only", NULL, "do not examine this computer")},
    {OPTION("for", "TARGET", "one Python environment, or one program")},
    {OPTION("toolkit", "DIR|VERSION|auto", "the CUDA toolkit to use")},
    {OPTION("user", NULL, "the user's stored search path")},
    {OPTION("machine", NULL, "the whole computer's stored search path")},
    {OPTION("with", "VERSION", "a stored version, or cuda@VERSION")},
    {OPTION("cuda", "N", "the build for that CUDA, where there are several")},
    {OPTION("dev", NULL, "with cuda@VERSION: nvcc and the headers too")},
    {OPTION("available", NULL, "list the versions that can be downloaded")},
    {OPTION("source", "nvidia|pypi", "NVIDIA's archives, or its wheels on pip's index")},
    {OPTION("accept-license", NULL, "accept NVIDIA's licence for what is downloaded")},
    {OPTION("offline", NULL, "use only what has been downloaded before")},
    {OPTION("cache", NULL, "delete the kept downloads instead")},
    {OPTION("all", NULL, "also the stored versions, backups and history that no place uses")},
    {OPTION("no-verify", NULL, "do not load it afterwards")},
    {OPTION("shell", "cmd|powershell|bash|zsh|fish", "the shell to print for")},
    {OPTION("off", NULL, "go back to how the shell was")},
    {OPTION("vendor", "[DIR]", "the folder of archives for offline sites; tools by default")},
    {OPTION("export", "conda|pip|docker", "write the matching file for that tool")},
    {OPTION("check", NULL, "change nothing, and fail on any drift")},
    {OPTION("cmake", NULL, "a CMake package config, which cmake -C takes too")},
    {OPTION("msbuild", NULL, "a Visual Studio property sheet")},
    {OPTION("pkg-config", NULL, "a .pc file")},
    {OPTION("onnxruntime", "DIR", "the settings for that unpacked ONNX Runtime too")},
    {OPTION("link", NULL, "also compile, link and run a small program")},
    {OPTION("sha256", "HEX", "the hash that the archive must have; outranks the built-in one")},
    {OPTION("replace-bundled", NULL, "replace the cuDNN that a framework brings, undoably")},
    {OPTION("up-to", "files|load|compute|train|framework", "the last layer to check")},
    {OPTION("gpu", "INDEX", "only that GPU, counted from 0")},
    {OPTION("preset", "NAME", "the shape of a common layer")},
    {OPTION("n", "N", "images in the batch")},
    {OPTION("c", "N", "input channels")},
    {OPTION("h", "N", "input height")},
    {OPTION("w", "N", "input width")},
    {OPTION("k", "N", "output channels")},
    {OPTION("r", "N", "filter height")},
    {OPTION("s", "N", "filter width")},
    {OPTION("padding", "N", "zeros around the input")},
    {OPTION("stride", "N", "the filter's step")},
    {OPTION("dtype", "fp32|tf32|fp16", "the precision")},
    {OPTION("layout", "nchw|nhwc", "the order of the dimensions")},
    {OPTION("pass", "forward|backward-data|backward-filter|all", "the pass to time")},
    {OPTION("algo", "NAME|all", "one algorithm, by name or number")},
    {OPTION("repeat", "N", "timed runs of each algorithm")},
    {OPTION("compare", "V1,V2", "run stored versions side by side")},
    {OPTION("csv", NULL, "print the figures as CSV"), .option.scope = CUDNNCTL_OPTION_FRONT_END},
    {OPTION("from", "SNAPSHOT", "examine a recorded computer instead of this one")},
    {OPTION("pid", "ID", "list what a running process has really loaded")},
    {OPTION("markdown", NULL, "print a report to paste into a bug tracker")},
    {OPTION("tree", NULL, "also show who needs whom")},
    {OPTION("output", "FILE", "the file to write"), .option.letter = 'o'},
    {OPTION("forget", "ID", "delete the files that a change saved; it can then not be undone")},
    {OPTION("keep-changed", NULL, "leave alone what was changed since, and undo the rest")},
    {OPTION("dry-run", NULL, "show the plan, and change nothing")},
    {OPTION("yes", NULL, "answer yes to every question"), .option.letter = 'y'},
    {OPTION("machine-journal", NULL, NULL), .option.scope = CUDNNCTL_OPTION_INTERNAL},
    {OPTION("report-to", "NUMBER", NULL), .option.scope = CUDNNCTL_OPTION_INTERNAL},
    {OPTION("from-store", "DIR", NULL), .option.scope = CUDNNCTL_OPTION_INTERNAL},
    {OPTION("fingerprint", "HEX", NULL), .option.scope = CUDNNCTL_OPTION_INTERNAL},
    {OPTION("json", NULL, "print one JSON object"), .option.scope = CUDNNCTL_OPTION_FRONT_END,
     .option.is_common = true},
    {OPTION("verbose", NULL, "show every file"), .option.letter = 'v', .option.scope = CUDNNCTL_OPTION_FRONT_END,
     .option.is_common = true},
    {OPTION("lang", "en|zh", "English or Simplified Chinese, instead of the system's language"),
     .option.scope = CUDNNCTL_OPTION_FRONT_END, .option.is_common = true},
    {OPTION("help", NULL, "show this help"), .option.letter = 'h', .option.scope = CUDNNCTL_OPTION_FRONT_END,
     .option.is_common = true},
    {OPTION("text", "LOG", NULL), .option.scope = CUDNNCTL_OPTION_LIBRARY},
    {OPTION("helper", "PROGRAM", NULL), .option.scope = CUDNNCTL_OPTION_LIBRARY, .option.is_common = true},
    {OPTION("own-helper", NULL, NULL), .option.scope = CUDNNCTL_OPTION_LIBRARY, .option.is_common = true},
    {OPTION("own-target", NULL, NULL), .option.scope = CUDNNCTL_OPTION_LIBRARY},
};

const cudnnctl_command *cudnnctl_command_at(size_t index) {
    return index < COUNT_OF(commands) ? &commands[index].command : NULL;
}

const cudnnctl_command *cudnnctl_command_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].command.name, name) == 0) {
            return &commands[i].command;
        }
    }
    return NULL;
}

static bool lists_option(const cudnnctl_command *command, const char *name) {
    const char *names = ((const CommandRow *)command)->option_names;
    for (const char *at = names; (at = strstr(at, name)); at++) {
        if (at[-1] == ' ' && at[strlen(name)] == ' ') {
            return true;
        }
    }
    return false;
}

static bool has_own_meaning(const cudnnctl_command *command, const char *name) {
    for (const OptionRow *row = options; row < options + COUNT_OF(options); row++) {
        if (row->only && strcmp(row->only, command->name) == 0 && strcmp(row->option.name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool belongs_to(const OptionRow *row, const cudnnctl_command *command) {
    if (!command || row->option.is_common) {
        return true;
    }
    if (!lists_option(command, row->option.name)) {
        return false;
    }
    if (row->only) {
        return strcmp(row->only, command->name) == 0;
    }
    return !has_own_meaning(command, row->option.name);
}

const cudnnctl_option *cudnnctl_option_after(const cudnnctl_command *command, const cudnnctl_option *previous) {
    const OptionRow *row = previous ? (const OptionRow *)previous + 1 : options;
    for (; row < options + COUNT_OF(options); row++) {
        if (belongs_to(row, command)) {
            return &row->option;
        }
    }
    return NULL;
}

const cudnnctl_option *cudnnctl_option_named(const cudnnctl_command *command, const char *name) {
    for (const OptionRow *row = options; name && row < options + COUNT_OF(options); row++) {
        if (strcmp(row->option.name, name) == 0 && belongs_to(row, command)) {
            return &row->option;
        }
    }
    return NULL;
}
