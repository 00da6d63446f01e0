#include "diagnosis/rules/probes.h"

#include "core/catalog/libraries.h"
#include "diagnosis/machine/observation.h"

const char *library_stem(Context *ctx, const char *name) {
    char *stem = str_lower(ctx, path_name(name));
    char *end = stem;
    for (const char *at = stem; *at && !str_match(at, ".so|.so.*|.dll"); at++) {
        if (!is_digit(*at)) {
            *end++ = *at;
        }
    }
    *end = '\0';
    return stem;
}

bool is_essential_library(Context *ctx, const char *name) {
    name = path_name(name);
    return library_family(ctx, name) == FAMILY_CUDNN ||
           str_match(cuda_component(name), "cudart|cublas|cublasLt|cufft|curand|cusolver|cusparse");
}

StringList compilers_among(Context *ctx, StringList names) {
    StringList compilers = {0};
    EACH (const char, name, names) {
        if (str_match(cuda_component(name), "nvrtc|nvJitLink")) {
            list_add(ctx, &compilers, name);
        }
    }
    return compilers;
}

bool is_blamed(const Observation *observation, const char *name) {
    EACH (const char, blamed, observation->blamed) {
        if (str_equal_fold(blamed, path_name(name))) {
            return true;
        }
    }
    return false;
}

bool is_call_blamed(const Observation *observation, const SeenCall *call) {
    EACH (const SeenFile, file, call->files) {
        if (is_blamed(observation, file->name)) {
            return true;
        }
    }
    return is_blamed(observation, call->subject);
}

typedef struct {
    Context *ctx;
    Machine *machine;
    const Observation *observation;
    LoadList loads;
} Sifting;

static bool are_alternatives(Context *ctx, const Load *a, const Load *b) {
    return str_equal_fold(a->action->caller, b->action->caller) &&
           str_equal(library_stem(ctx, a->name), library_stem(ctx, b->name));
}

static bool got_file_named(const SeenCall *call, const char *name) {
    EACH (const SeenFile, file, call->files) {
        if (file->is_loaded && str_equal_fold(path_name(file->name), path_name(name))) {
            return true;
        }
    }
    return false;
}

// Microsoft's C run time asks for API sets of its own while the process ends.
static const Load *last_own_load(LoadList loads) {
    size_t count = loads.count;
    while (count > 1 && str_match(loads.items[count - 1]->name, "api-ms-win-*|ext-ms-win-*")) {
        count--;
    }
    return list_at(loads, count - 1);
}

// A program with windows says nothing, and ends. A name that is simply not there is too common a probe to go by.
static bool is_last_straw(const Sifting *sifting, const Load *load) {
    const SeenCall *call = load->action->seen;
    if (!command_failed(sifting->observation)) {
        return false;
    }
    if (call->kind == CALL_START) {
        return load->outcome != LOAD_REFUSED || call->error;
    }

    bool is_telling = load->path || family_is_nvidia(library_family(sifting->ctx, load_name(load)));
    return is_telling && load == last_own_load(sifting->loads);
}

// The same library came from elsewhere, or its caller took another version. A failure that the command died of is not
// made good by what came before it.
static bool is_made_good(const Sifting *sifting, size_t index) {
    const Load *failed = sifting->loads.items[index];
    bool is_fatal = is_call_blamed(sifting->observation, failed->action->seen) ||
                    (failed->outcome == LOAD_BAD_FILE && is_last_straw(sifting, failed));
    for (size_t i = is_fatal ? index + 1 : 0; i < sifting->loads.count; i++) {
        const Load *other = sifting->loads.items[i];
        const SeenCall *call = other->action->seen;
        if (call->result == SEEN_LOADED &&
            (got_file_named(call, failed->name) || are_alternatives(sifting->ctx, failed, other))) {
            return true;
        }
    }
    return false;
}

static bool is_optional_in(ActionList actions, const char *name) {
    bool is_listed = false;
    EACH (const Action, action, actions) {
        if (action->kind != ACTION_LOAD || !str_equal_fold(path_name(action->subject), path_name(name))) {
            continue;
        }
        if (action->need != NEED_OPTIONAL) {
            return false;
        }
        is_listed = true;
    }
    return is_listed;
}

static bool is_known_probe(Context *ctx, const Load *load) {
    const Consumer *consumer = load->action->consumer;
    if (!consumer || load->outcome != LOAD_NOT_FOUND) {
        return false;
    }

    ActionList actions = {0};
    list_add_all(ctx, &actions, consumer->on_import);
    list_add_all(ctx, &actions, consumer->on_use);
    return is_optional_in(actions, load->name);
}

static bool is_driver(Context *ctx, const char *name) {
    return library_family(ctx, name) == FAMILY_DRIVER && str_match(name, "*cuda*");
}

// The library is one that computing on a GPU needs, or lacks one, or is built on one and lacks something else.
static bool costs_the_gpu(Context *ctx, const Load *load) {
    if (is_essential_library(ctx, load_name(load))) {
        return true;
    }

    bool lacks_foreign_library = false;
    EACH (const Load, root, load_root_failures(ctx, load)) {
        if (is_essential_library(ctx, load_name(root)) || is_driver(ctx, load_name(root))) {
            return true;
        }
        lacks_foreign_library |= !str_match(load_name(root), "nv*|libnv*");
    }

    EACH (const Load, import, load->imports) {
        if (lacks_foreign_library && is_essential_library(ctx, load_name(import))) {
            return true;
        }
    }
    return false;
}

static bool is_root_blamed(const Sifting *sifting, const Load *load) {
    EACH (const Load, root, load_root_failures(sifting->ctx, load)) {
        if (is_blamed(sifting->observation, root->name)) {
            return true;
        }
    }
    return is_blamed(sifting->observation, load->name);
}

// Python code tries each version's name, and only the one that a consumer is expected to ask for is known as its own.
static bool goes_with_known_probe(const Sifting *sifting, const Load *load) {
    if (load->action->consumer || load->outcome != LOAD_NOT_FOUND) {
        return is_known_probe(sifting->ctx, load);
    }
    EACH (const Load, other, sifting->loads) {
        if (is_known_probe(sifting->ctx, other) && are_alternatives(sifting->ctx, load, other)) {
            return true;
        }
    }
    return false;
}

static bool lacks_only_symbols(Context *ctx, const Load *load) {
    EACH (const Load, root, load_root_failures(ctx, load)) {
        if (root->outcome != LOAD_UNDEFINED && root->outcome != LOAD_MISSING_SYMBOL) {
            return false;
        }
    }
    return true;
}

static bool is_harmless(const Sifting *sifting, size_t index) {
    const Load *load = sifting->loads.items[index];
    // A function is looked up at its first call, so a load that succeeded may still be what the program died of.
    if (load->action->seen->result == SEEN_LOADED) {
        return !lacks_only_symbols(sifting->ctx, load);
    }

    if (is_made_good(sifting, index)) {
        return true;
    }
    if (is_root_blamed(sifting, load) || is_last_straw(sifting, load)) {
        return false;
    }
    return goes_with_known_probe(sifting, load) || !costs_the_gpu(sifting->ctx, load);
}

// The file of that name which the consumer's own code would open, or NULL.
static const char *file_opened_by(const Consumer *consumer, const char *name) {
    EACH (const Action, action, consumer->on_import) {
        if (action->kind == ACTION_LOAD && path_is_absolute(action->subject) &&
            str_equal_fold(path_name(action->subject), name)) {
            return action->subject;
        }
    }
    return NULL;
}

// A package asks by name whether a library is in memory, and fails on what that one needs before it opens the file.
static bool is_search_cut_short(const Sifting *sifting, const Load *load) {
    const Consumer *consumer = load->action->consumer;
    const char *file = consumer && load->outcome == LOAD_NOT_FOUND ? file_opened_by(consumer, load->name) : NULL;
    if (!file) {
        return false;
    }

    StringList needs = machine_binary(sifting->machine, file)->imports;
    for (size_t i = 0; i < sifting->loads.count; i++) {
        const Load *other = sifting->loads.items[i];
        if (other != load && other->outcome == LOAD_NOT_FOUND && str_in(needs, other->name) &&
            !is_harmless(sifting, i)) {
            return true;
        }
    }
    return false;
}

static bool is_for_cuda_of(Context *ctx, ConsumerList consumers, const char *name) {
    Version cuda = version_cut(cuda_of_library(ctx, name), 1);
    EACH (const Consumer, consumer, consumers) {
        if (cuda.count && consumer->cuda.count && !version_conflicts(cuda, consumer->cuda)) {
            return true;
        }
    }
    return false;
}

// Of several tries at one library, the one that says most: a file that is there, then the version that a consumer
// was built for, then the usual name.
static int weight_of(Context *ctx, ConsumerList consumers, const Load *load) {
    if (load->path) {
        return 8;
    }

    const char *name = load_name(load);
    bool is_usual = loaded_part(ctx, name).version.count == 1 || (cuda_component(name) && !str_match(name, "*.so"));
    return 4 * is_for_cuda_of(ctx, consumers, name) + 2 * is_usual + !path_is_absolute(load->name);
}

void dismiss_probes(Machine *machine, const Observation *observation, ConsumerList consumers, LoadList loads) {
    Context *ctx = machine->ctx;
    Sifting sifting = {ctx, machine, observation, loads};
    LoadList standing = {0};
    for (size_t i = 0; i < loads.count; i++) {
        Load *load = loads.items[i];
        if (load->outcome == LOAD_DONE) {
            continue;
        }

        load->replaced = is_harmless(&sifting, i);
        EACH (Load, earlier, standing) {
            if (load->replaced || earlier->replaced || !are_alternatives(ctx, earlier, load)) {
                continue;
            }
            Load *lesser = weight_of(ctx, consumers, load) > weight_of(ctx, consumers, earlier) ? earlier : load;
            lesser->replaced = true;
        }
        if (!load->replaced) {
            list_add(ctx, &standing, load);
        }
    }

    // Only now, so that its other spellings have gone with it.
    EACH (Load, load, standing) {
        load->replaced |= is_search_cut_short(&sifting, load);
    }
}
