// Reading a load's record.
#include "loader/loader.h"

List load_root_failures(Context *ctx, const Load *load) {
    if (load->outcome != LOAD_IMPORT_FAILED) {
        return list_of(ctx, load->outcome == LOAD_DONE ? NULL : load);
    }
    List failures = {0};
    EACH (const Load, import, load->imports) {
        list_add_all(ctx, &failures, load_root_failures(ctx, import));
    }
    return failures;
}

const Load *load_top(const Load *load) {
    return load->importer ? load_top(load->importer) : load;
}

const Load *load_origin(const Load *load) {
    return load->reused ? load->reused : load;
}

const char *load_name(const Load *load) {
    return str_or(load->importer ? NULL : load->action->known_as, path_name(load->name));
}

const char *load_needed_by(const Load *load) {
    return load->importer ? load_name(load->importer) : str_or(load->action->caller, load->action->by);
}

const char *outcome_name(Outcome outcome) {
    static const char *const names[] = {"loaded",           "not-found",     "bad-file", "missing-symbol",
                                        "undefined-symbol", "import-failed", "unknown"};
    return names[outcome];
}
