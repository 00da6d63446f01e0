#include "completions.h"

#include "commands.h"
#include "help.h"
#include "verbatim.h"

#include <ctype.h>
#include <string.h>

// Of a value such as "nvidia|pypi", the words; those in capitals stand for something else.
static void write_choices(const char *value, const char *format) {
    for (size_t length; value && *value; value += length + (value[length] == '|')) {
        length = strcspn(value, "|");
        if (islower((unsigned char)*value)) {
            emit(format, (int)length, value);
        }
    }
}

static bool has_only_choices(const char *value) {
    return value && *value && !strpbrk(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

// Inside single quotes, and for zsh inside its brackets and fields too.
static void write_description(const char *text) {
    for (; *text; text++) {
        if (!strchr("'[]:\\", *text)) {
            emit("%c", *text);
        }
    }
}

static void write_names(const char *format) {
    EACH_COMMAND (command) {
        emit(format, command->name);
    }
}

static void write_bash(void) {
    emit("_cudnnctl() {\n  local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=\n");
    emit("  if [ \"$COMP_CWORD\" = 1 ] && [[ $current != -* ]]; then\n    words='");
    write_names("%s ");
    emit("'\n  elif [[ $current == -* ]]; then\n    [[ $command != -* ]] || command=%s\n    case $command in\n",
         default_command()->name);
    EACH_COMMAND (command) {
        emit("    %s) words='", command->name);
        EACH_FLAG (flag, command) {
            emit("--%s ", flag->name);
        }
        emit("' ;;\n");
    }
    emit("    esac\n  else\n    case ${COMP_WORDS[COMP_CWORD - 1]} in\n    completions) words='");
    write_choices(COMPLETION_KINDS, "%.*s ");
    EACH_FLAG (flag, NULL) {
        if (has_only_choices(flag->value)) {
            emit("' ;;\n    --%s) words='", flag->name);
            write_choices(flag->value, "%.*s ");
        }
    }
    emit("' ;;\n    esac\n  fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n");
    emit("complete -o default -F _cudnnctl cudnnctl\n");
}

static void write_zsh_flag(const Flag *flag) {
    emit(" \\\n    '*--%s[", flag->name);
    write_description(flag->help);
    if (has_only_choices(flag->value)) {
        emit("]:value:(");
        write_choices(flag->value, "%.*s ");
        emit(")'");
    } else if (flag->value) {
        emit("]:value:_files'");
    } else {
        emit("]'");
    }
}

static void write_zsh(void) {
    emit("#compdef cudnnctl\n_cudnnctl() {\n  if ((CURRENT == 2)); then\n    local -a names=(\n");
    EACH_COMMAND (command) {
        emit("      '%s:", command->name);
        write_description(command->summary);
        emit("'\n");
    }

    emit("    )\n    _describe command names\n    return\n  fi\n  shift words\n  ((CURRENT--))\n  case $words[1] in\n");
    EACH_COMMAND (command) {
        emit("  %s) _arguments", command->name);
        EACH_FLAG (flag, command) {
            write_zsh_flag(flag);
        }
        if (command->run) {
            emit(" '*:file:_files' ;;\n");
        } else {
            emit(" ':kind:(");
            write_choices(COMPLETION_KINDS, "%.*s ");
            emit(")' ;;\n");
        }
    }
    emit(
        "  esac\n}\nif [[ $funcstack[1] == _cudnnctl ]]; then _cudnnctl \"$@\"; else compdef _cudnnctl cudnnctl; fi\n");
}

static void write_fish(void) {
    EACH_COMMAND (command) {
        emit("complete -c cudnnctl -f -n __fish_use_subcommand -a %s -d '", command->name);
        write_description(command->summary);
        emit("'\n");
        EACH_FLAG (flag, command) {
            emit("complete -c cudnnctl -n '__fish_seen_subcommand_from %s' -l %s", command->name, flag->name);
            if (has_only_choices(flag->value)) {
                emit(" -x");
            } else if (flag->value) {
                emit(" -r");
            }
            emit(" -a '");
            write_choices(flag->value, "%.*s ");
            emit("' -d '");
            write_description(flag->help);
            emit("'\n");
        }
    }
    emit("complete -c cudnnctl -f -n '__fish_seen_subcommand_from completions' -a '");
    write_choices(COMPLETION_KINDS, "%.*s ");
    emit("'\n");
}

static void write_powershell(void) {
    emit("Register-ArgumentCompleter -Native -CommandName cudnnctl, cudnnctl.exe -ScriptBlock {\n");
    emit("  param($current, $line, $cursor)\n  $flags = @{\n");
    EACH_COMMAND (command) {
        emit("    '%s' = '", command->name);
        EACH_FLAG (flag, command) {
            emit("--%s ", flag->name);
        }
        emit("'\n");
    }
    emit("  }\n  $values = @{\n    'completions' = '");
    write_choices(COMPLETION_KINDS, "%.*s ");
    EACH_FLAG (flag, NULL) {
        if (has_only_choices(flag->value)) {
            emit("'\n    '--%s' = '", flag->name);
            write_choices(flag->value, "%.*s ");
        }
    }
    emit("'\n  }\n  $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | "
         "ForEach-Object { \"$_\" })\n");
    emit("  $words = if ($before.Count -le 1) { '");
    write_names("%s ");
    emit("' }\n    elseif ($current -like '-*') { $flags[$before[1]] } else { $values[$before[-1]] }\n");
    emit("  -split \"$words\" | Where-Object { $_.StartsWith($current) }\n}\n");
}

bool write_completions(const char *kind, bool as_json) {
    static const struct {
        const char *name;
        void (*write)(void);
    } kinds[] = {{"bash", write_bash},       {"zsh", write_zsh},
                 {"fish", write_fish},       {"powershell", write_powershell},
                 {"pwsh", write_powershell}, {"man", write_man_page}};
    for (size_t i = 0; kind && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, kind) != 0) {
            continue;
        }
        if (as_json) {
            print("{\"schema\": 1, \"text\": \"");
            emit_into_json(true);
            kinds[i].write();
            emit_into_json(false);
            print("\"}\n");
        } else {
            kinds[i].write();
        }
        return true;
    }
    return false;
}
