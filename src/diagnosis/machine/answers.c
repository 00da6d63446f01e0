#include "diagnosis/machine/answers.h"

#include "core/os/digest.h"
#include "core/os/folders.h"
#include "core/os/system.h"

Machine *machine_live(Context *ctx, const char *helper) {
    Machine *machine = NEW(ctx, Machine);
    *machine = (Machine){.ctx = ctx,
                         .platform = os_platform(),
                         .current_folder = os_current_folder(ctx),
                         .windows_folder = os_windows_folder(ctx),
                         .helper = helper,
                         .answers = json_keep(ctx, json_object()),
                         .listings = json_keep(ctx, json_object())};
    return machine;
}

// Windows looks beside a program first, and cudnnctl.exe often lies in Downloads. If there are DLLs, the child is
// started from a copy that has no neighbours.
const char *machine_helper(Machine *machine) {
    Context *ctx = machine->ctx;
    List names = {0};
    if (machine->windows_folder && machine->helper && str_match(path_name(machine->helper), "cudnnctl*.exe")) {
        os_list(ctx, path_parent(ctx, machine->helper), &names);
    }
    EACH (const char, name, names) {
        if (str_match(name, "*.dll")) {
            // Without a copy there is no helper, and the checks that need one say that they were skipped.
            Context *copying = ctx_child(ctx);
            const char *copy = path_join(ctx, make_scratch_folder(copying, os_temp_folder(ctx)), "cudnnctl.exe");
            machine->helper = copy && copy_file(copying, machine->helper, copy, MODE_PROGRAM, NULL) ? copy : NULL;
            break;
        }
    }
    return machine->helper;
}

const json_t *machine_answer(Machine *machine, const char *kind, Inquiry inquire, const Question *question) {
    const char *key = str_or(question->path, "");
    if (question->detail) {
        key = str_format(machine->ctx, "%s\n%s\n%s", key, question->detail, str_or(question->other, ""));
    }
    json_t *group = json_object_get(machine->answers, kind);
    const json_t *answer = json_object_get(group, key);
    if (answer) {
        return answer;
    }
    if (machine->replayed) {
        machine->unknown_answers++;
        return NULL;
    }
    return put(group ? group : put(machine->answers, kind, json_object()), key, inquire(machine, question));
}

List machine_answer_texts(Machine *machine, const char *kind, Inquiry inquire, const Question *question) {
    const json_t *answer = machine_answer(machine, kind, inquire, question);
    List texts = {0};
    for (size_t i = 0; i < json_array_size(answer); i++) {
        list_add(machine->ctx, &texts, json_string_value(json_array_get(answer, i)));
    }
    return texts;
}
