// Libraries that were found, and are the wrong file.
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/cudnn_loads.h"

static Scope scope_of(Context *ctx, const Load *load) {
    return library_family(ctx, load_name(load)) == FAMILY_CUDNN ? SCOPE_CUDNN_FILES : SCOPE_ELSEWHERE;
}

bool judge_renamed(Judge *judge, const Load *load) {
    Context *ctx = judge->ctx;
    if (!load->binary || load->reused) {
        return false;
    }
    const char *name = path_name(load->path);
    const char *own_name = load->binary->own_name;
    PartName claimed = loaded_part(ctx, name);
    Version real = load->binary->cudnn.count ? load->binary->cudnn : loaded_part(ctx, str_or(own_name, "")).version;
    if (claimed.role == ROLE_LIBRARY && version_conflicts(version_cut(claimed.version, 1), real)) {
        scoped(report(judge->findings, FINDING_CUDNN_RENAMED, "path", load->path, "version", version_text(ctx, real),
                      "major", version_text(ctx, version_cut(claimed.version, 1)), NULL),
               SCOPE_CUDNN_FILES);
        return true;
    }
    if (own_name && str_equal(cuda_component(name), cuda_component(own_name)) &&
        version_conflicts(cuda_of_library(ctx, name), cuda_of_library(ctx, own_name))) {
        report(judge->findings, FINDING_CUDA_RENAMED, "path", load->path, "name", own_name, NULL);
    }
    return false;
}

static bool have_same_fault(const Binary *a, const Binary *b) {
    return a->state == b->state && (binary_fault(a) || platform_equal(a->platform, b->platform));
}

static Advice bad_file_advice(const Judge *judge, const Load *load) {
    Family family = library_family(judge->ctx, load_name(load));
    if (family == FAMILY_ZLIB) {
        return advice(judge->findings, "repair-zlib", NULL);
    }
    if (family == FAMILY_CUDNN || (family == FAMILY_CUDA && !path_is_absolute(load->name))) {
        return advice(judge->findings, "repair-cudnn", NULL);
    }
    return advice(judge->findings, "repair-other", NULL);
}

static void judge_bad_file(Judge *judge, const Load *load) {
    Context *ctx = judge->ctx;
    // A whole folder of the wrong architecture is one mistake.
    EACH (Finding, earlier, judge->findings->items) {
        if (earlier->id == FINDING_BAD_LIBRARY_FILE &&
            path_equal(path_parent(ctx, earlier->subject), path_parent(ctx, load->path)) &&
            have_same_fault(machine_binary(judge->machine, earlier->subject), load->binary)) {
            path_add_once(ctx, &earlier->paths, load->path);
            str_add_once(ctx, &earlier->libraries, load_name(load));
            return;
        }
    }

    const char *fault = binary_fault(load->binary);
    if (!fault) {
        fault = str_format(ctx, _("is for %s, not %s"), platform_label(load->binary->platform),
                           platform_label(judge->survey->target->platform));
    }
    Advice repair = bad_file_advice(judge, load);
    Finding *finding = report(judge->findings, FINDING_BAD_LIBRARY_FILE, "path", load->path, "fault", fault, "repair",
                              repair.text, NULL);
    take_advice(finding, repair);
    str_add_once(ctx, &finding->libraries, load_name(load));
    finding->scope = scope_of(ctx, load);
}

static const Load *import_of_component(const Load *load, const char *component) {
    EACH (const Load, import, load->imports) {
        if (str_equal(cuda_component(load_name(import)), component)) {
            return import;
        }
    }
    return NULL;
}

// The library that ought to define what `user` lacks.
static const Load *likely_provider(Context *ctx, const Load *user) {
    if (str_after(user->symbol, "nvJitLink")) {
        return import_of_component(user, "nvJitLink");
    }
    const Load *provider = NULL;
    EACH (const Load, import, user->imports) {
        const char *component = cuda_component(load_name(import));
        bool by_name = component
                           ? str_starts(user->symbol, component)
                           : library_family(ctx, load_name(import)) == FAMILY_CUDNN && str_after(user->symbol, "cudnn");
        if (by_name && (!provider || !path_equal(path_parent(ctx, import->path), path_parent(ctx, user->path)))) {
            provider = import;
        }
    }
    return provider;
}

// `better` is a copy that the provider hides, or NULL.
static Advice symbol_advice(const Judge *judge, Family family, const char *better) {
    if (!better) {
        return advice(judge->findings, "one-release", NULL);
    }
    if (judge->survey->target->python && family_is_nvidia(family)) {
        return advice(judge->findings, "reach-by-fix", NULL);
    }
    return advice(judge->findings, "reach-by-variable", "prepend",
                  prepend_command(judge, path_parent(judge->ctx, better)), NULL);
}

static bool found_wrong_release(const Judge *judge) {
    return found_mixed_releases(judge) || findings_have(judge->findings, CODE_OTHER_CUDNN_SHADOWS) ||
           findings_have(judge->findings, CODE_CUDNN_MINOR_TOO_OLD);
}

static void judge_symbol(Judge *judge, const Load *load) {
    Context *ctx = judge->ctx;
    const Load *user = load->outcome == LOAD_UNDEFINED ? load : load->importer;
    const Load *provider = load->outcome == LOAD_UNDEFINED ? likely_provider(ctx, load) : load;
    Family family = provider ? library_family(ctx, load_name(provider)) : FAMILY_OTHER;
    if (family == FAMILY_CUDNN && found_wrong_release(judge)) {
        return;
    }
    const Framework *first = provider ? load_framework(judge->run, load_origin(provider)) : NULL;
    const Framework *second = load_framework(judge->run, user);

    FindingId id = FINDING_SYMBOL_MISSING;
    if (provider && str_equal(cuda_component(load_name(provider)), "nvJitLink")) {
        id = FINDING_NVJITLINK_SHADOWED;
    } else if (family == FAMILY_MSVC) {
        id = FINDING_MSVC_RUNTIME_TOO_OLD;
    } else if (first && second && first != second) {
        id = FINDING_CLASH_BY_SYMBOL;
    } else if (family == FAMILY_CUDNN) {
        id =
            library_family(ctx, load_name(user)) == FAMILY_CUDNN ? FINDING_MIXED_BY_SYMBOL : FINDING_CUDNN_LACKS_SYMBOL;
    }
    const char *better = provider ? list_at(load_hidden(judge->run->process, load_origin(provider)), 0) : NULL;
    if (better && id == FINDING_CUDNN_LACKS_SYMBOL) {
        id = FINDING_SHADOW_LACKS_SYMBOL;
    }

    Advice reach = symbol_advice(judge, family, better);
    Finding *finding = report(judge->findings, id, "path", provider ? provider->path : user->path, "other", user->path,
                              "symbol", load->symbol, "first", first ? first->label : NULL, "second",
                              second ? second->label : NULL, "reach", reach.text, NULL);
    take_advice(finding, reach);
    str_add_once(ctx, &finding->libraries, load_name(load));
    finding->scope = id == FINDING_MIXED_BY_SYMBOL ? SCOPE_CUDNN_FILES : SCOPE_ELSEWHERE;
}

void judge_faulty(Judge *judge, List failures) {
    EACH (const Load, load, failures) {
        if (load->outcome == LOAD_BAD_FILE) {
            judge_bad_file(judge, load);
        }
        if (load->outcome == LOAD_MISSING_SYMBOL || load->outcome == LOAD_UNDEFINED) {
            judge_symbol(judge, load);
        }
    }
}
