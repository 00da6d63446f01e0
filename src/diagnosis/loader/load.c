// Reading a load's record.
#include "diagnosis/loader/loader.h"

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
    if (load->importer) {
        return load_name(load->importer);
    }
    return str_or(load->action->caller, actor_name(load->action));
}

const char *outcome_name(Outcome outcome) {
    static const char *const names[] = {
        "loaded", N_("not-found"), N_("bad-file"), N_("missing-symbol"), N_("undefined-symbol"), N_("import-failed"),
        "unknown"};
    return names[outcome];
}

const char *rule_name(Context *ctx, Rule rule) {
    static const char *const names[] = {
        [RULE_FULL_PATH] = N_("full path"),
        [RULE_ALREADY_LOADED] = N_("already loaded"),
        [RULE_API_SET] = "API set",
        [RULE_KNOWN_DLLS] = "KnownDLLs",
        [RULE_DLL_FOLDER] = N_("DLL's folder"),
        [RULE_PROGRAM_FOLDER] = N_("program folder"),
        [RULE_ADDED_FOLDER] = N_("added folder"),
        [RULE_SET_DLL_DIRECTORY] = "SetDllDirectory",
        [RULE_CURRENT_FOLDER] = N_("current folder"),
        [RULE_SYSTEM32] = "System32",
        [RULE_WINDOWS_FOLDER] = N_("Windows folder"),
        [RULE_PATH] = "PATH",
        [RULE_LD_LIBRARY_PATH] = "LD_LIBRARY_PATH",
        [RULE_LD_CACHE] = "ld.so.cache",
        [RULE_DEFAULT_FOLDER] = N_("default folder"),
    };
    if (rule.kind == RULE_RPATH || rule.kind == RULE_RUNPATH) {
        return str_format(ctx, IN_ENGLISH("%s of %s"), rule.kind == RULE_RPATH ? "RPATH" : "RUNPATH", rule.owner);
    }
    return names[rule.kind];
}

const char *rule_wording(Context *ctx, Rule rule) {
    if (rule.kind == RULE_RPATH || rule.kind == RULE_RUNPATH) {
        return str_format(ctx, rule.kind == RULE_RPATH ? _("RPATH of %s") : _("RUNPATH of %s"), rule.owner);
    }
    return _(rule_name(ctx, rule));
}
