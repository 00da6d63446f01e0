// Libraries that were found, and are the wrong file.
#include "diagnose/rules.h"
#include "survey/cudnn_loads.h"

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
        scoped(report(judge->findings, "cudnn-renamed", "path", load->path, "version", version_text(ctx, real), "major",
                      version_text(ctx, version_cut(claimed.version, 1)), NULL),
               SCOPE_CUDNN_FILES);
        return true;
    }
    if (own_name && str_equal(cuda_component(name), cuda_component(own_name)) &&
        version_conflicts(cuda_of_library(ctx, name), cuda_of_library(ctx, own_name))) {
        report(judge->findings, "cuda-renamed", "path", load->path, "name", own_name, NULL);
    }
    return false;
}

static void judge_bad_file(Judge *judge, const Load *load) {
    Context *ctx = judge->ctx;
    const char *fault = binary_fault(load->binary);
    if (!fault) {
        fault = str_format(ctx, "is for %s, not %s", platform_label(load->binary->platform),
                           platform_label(judge->survey->target->platform));
    }
    Family family = library_family(ctx, load_name(load));
    const char *repair =
        advice(judge->findings,
               family == FAMILY_CUDNN || (family == FAMILY_CUDA && !path_is_absolute(load->name)) ? "repair-cudnn"
                                                                                                  : "repair-other",
               NULL);
    if (family == FAMILY_ZLIB) {
        repair = advice(judge->findings, "repair-zlib", NULL);
    }
    EACH (Finding, earlier, judge->findings->items) {
        // A whole folder of the wrong architecture is one mistake.
        if (str_equal(earlier->id, "bad-library-file") && str_after(earlier->message, fault) &&
            path_equal(path_parent(ctx, list_at(earlier->paths, 0)), path_parent(ctx, load->path))) {
            path_add_once(ctx, &earlier->paths, load->path);
            return;
        }
    }
    scoped(report(judge->findings, "bad-library-file", "path", load->path, "fault", fault, "repair", repair, NULL),
           scope_of(ctx, load));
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

static void judge_symbol(Judge *judge, const Load *load) {
    Context *ctx = judge->ctx;
    const Load *user = load->outcome == LOAD_UNDEFINED ? load : load->importer;
    const Load *provider = load->outcome == LOAD_UNDEFINED ? likely_provider(ctx, load) : load;
    Family family = provider ? library_family(ctx, load_name(provider)) : FAMILY_OTHER;
    if (family == FAMILY_CUDNN &&
        findings_have(judge->findings, "mixed-cudnn-*|two-frameworks-*|other-cudnn-shadows|cudnn-minor-too-old")) {
        return;
    }
    const Framework *first = provider ? load_framework(judge->run, load_origin(provider)) : NULL;
    const Framework *second = load_framework(judge->run, user);
    const char *id = "symbol-missing";
    if (provider && str_equal(cuda_component(load_name(provider)), "nvJitLink")) {
        id = "nvjitlink-shadowed";
    } else if (family == FAMILY_MSVC) {
        id = "msvc-runtime-too-old";
    } else if (first && second && first != second) {
        id = "clash-by-symbol";
    } else if (family == FAMILY_CUDNN) {
        id = library_family(ctx, load_name(user)) == FAMILY_CUDNN ? "mixed-by-symbol" : "cudnn-lacks-symbol";
    }
    const char *better = provider ? list_at(load_hidden(judge->run->process, load_origin(provider)), 0) : NULL;
    const char *reach =
        better ? prepend_command(judge, path_parent(ctx, better)) : advice(judge->findings, "one-release", NULL);
    if (better && str_equal(id, "cudnn-lacks-symbol")) {
        id = "shadow-lacks-symbol";
    }
    Finding *finding =
        report(judge->findings, id, "path", provider ? provider->path : user->path, "other", user->path, "symbol",
               load->symbol, "first", first ? first->label : NULL, "second", second ? second->label : NULL, "reach",
               better && judge->survey->target->python && family_is_nvidia(family)
                   ? advice(judge->findings, "reach-by-fix", NULL)
                   : reach,
               NULL);
    finding->scope = str_equal(id, "mixed-by-symbol") ? SCOPE_CUDNN_FILES : SCOPE_ELSEWHERE;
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
