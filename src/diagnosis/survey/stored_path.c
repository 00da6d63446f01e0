#include "diagnosis/survey/stored_path.h"

#include "core/os/registry.h"

#include <string.h>

const char *stored_value(Machine *machine, const char *key, const char *name) {
    if (!machine->windows_folder) {
        return NULL;
    }
    return str_after(list_at(machine_registry(machine, key, name), 0), "=");
}

// The value that %name% has in a new terminal, or NULL.
static const char *expansion_of(Machine *machine, const char *name) {
    const char *value =
        str_or(stored_value(machine, USER_VARIABLES, name), stored_value(machine, MACHINE_VARIABLES, name));
    if (!value || strchr(value, '%')) {
        return machine_variable(machine, name);
    }
    return value;
}

const char *stored_entry_folder(Machine *machine, const char *entry) {
    Context *ctx = machine->ctx;
    StringList fields = str_fields(ctx, entry, '%');
    StringList pieces = {0};
    for (size_t i = 0; i < fields.count; i++) {
        const char *field = list_at(fields, i);
        if (i % 2 == 0) {
            list_add(ctx, &pieces, field);
        } else if (i + 1 == fields.count) {
            // A lone % is part of a folder's name.
            list_add(ctx, &pieces, str_format(ctx, "%%%s", field));
        } else {
            list_add(ctx, &pieces, str_or(expansion_of(machine, field), str_format(ctx, "%%%s%%", field)));
        }
    }

    const char *expanded = str_join(ctx, pieces, "");
    if (!path_is_windows(expanded)) {
        return NULL;
    }
    return path_clean(ctx, expanded);
}

StringList stored_folders(Machine *machine, const char *key) {
    StringList folders = {0};
    EACH (const char, entry, str_split(machine->ctx, stored_value(machine, key, "Path"), ";")) {
        list_add(machine->ctx, &folders, stored_entry_folder(machine, entry));
    }
    return folders;
}

StringList stored_path(Machine *machine) {
    StringList folders = stored_folders(machine, MACHINE_VARIABLES);
    list_add_all(machine->ctx, &folders, stored_folders(machine, USER_VARIABLES));
    return folders;
}
