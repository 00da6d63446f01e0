#include "diagnosis/survey/stored_path.h"

#include "core/os/registry.h"
#include "diagnosis/rules/rules.h"

#include <string.h>

const char *stored_value(Machine *machine, const char *key, const char *name) {
    return machine->windows_folder ? str_after(list_at(machine_registry(machine, key, name), 0), "=") : NULL;
}

const char *stored_entry_folder(Machine *machine, const char *entry) {
    Context *ctx = machine->ctx;
    List pieces = str_fields(ctx, entry, '%');
    // A lone % is part of a name.
    for (size_t i = 1; i < pieces.count; i += 2) {
        const char *name = pieces.items[i];
        const char *value =
            str_or(stored_value(machine, USER_VARIABLES, name), stored_value(machine, MACHINE_VARIABLES, name));
        if (!value || strchr(value, '%')) {
            value = machine_variable(machine, name);
        }
        pieces.items[i] = i + 1 == pieces.count ? str_format(ctx, "%%%s", name)
                                                : (void *)str_or(value, str_format(ctx, "%%%s%%", name));
    }
    const char *expanded = str_join(ctx, pieces, "");
    return path_is_windows(expanded) ? path_clean(ctx, expanded) : NULL;
}

List stored_folders(Machine *machine, const char *key) {
    List folders = {0};
    EACH (const char, entry, str_split(machine->ctx, stored_value(machine, key, "Path"), ";")) {
        list_add(machine->ctx, &folders, stored_entry_folder(machine, entry));
    }
    return folders;
}

List stored_path(Machine *machine) {
    List folders = stored_folders(machine, MACHINE_VARIABLES);
    list_add_all(machine->ctx, &folders, stored_folders(machine, USER_VARIABLES));
    return folders;
}
