#include "diagnosis/compare.h"
#include "diagnosis/report.h"

// cmd and PowerShell leave wildcards to the program. One that matches nothing stays as it is.
static StringList expand_wildcard(Operation *op, const char *typed) {
    const char *path = typed_path(op, typed);
    if (str_after(path_name(path), "*")) {
        StringList matches = machine_find(operation_machine(op), path_parent(op->ctx, path), path_name(path));
        if (matches.count) {
            return matches;
        }
    }
    return str_list(op->ctx, typed);
}

static void put_differences(json_t *result, DifferenceList differences) {
    json_t *records = put_array(result, "differences");
    EACH (const Difference, difference, differences) {
        json_t *record = append_object(records);
        put_text(record, "subject", difference->subject);
        EACH (const Agreement, agreement, difference->agreements) {
            json_t *group = append_object(put_array(record, "values"));
            put_text(group, "value", agreement->value);
            put(group, "files", json_texts(agreement->labels));
        }
    }
}

static bool diff(Operation *op) {
    Context *ctx = op->ctx;
    StringList names = {0};
    EACH (const char, typed, option_values(op, "argument")) {
        list_add_all(ctx, &names, expand_wildcard(op, typed));
    }

    if (names.count < 2) {
        return fail(ctx, ERR_USAGE, _("for example: cudnnctl diff mine.json theirs.json"),
                    _("diff needs at least two snapshots"));
    }

    StringList files = {0};
    EACH (const char, name, names) {
        list_add(ctx, &files, typed_path(op, name));
    }

    DifferenceList differences = {0};
    if (!compare_snapshots(ctx, files, names, &differences)) {
        return false;
    }

    put(op->result, "files", json_texts(names));
    put_differences(op->result, differences);
    return true;
}

cudnnctl_result *cudnnctl_diff(const cudnnctl_request *request) {
    return operation_run(request, "diff", diff);
}
