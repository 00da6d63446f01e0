#include "core/catalog/match.h"
#include "api/operation.h"
#include "core/catalog/frameworks.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/survey/driver.h"
#include "diagnosis/survey/frameworks.h"

#include <string.h>

static void add_bound(Context *ctx, List *bounds, Bound value) {
    Bound *bound = NEW(ctx, Bound);
    *bound = value;
    list_add(ctx, bounds, bound);
}

// torch==2.5.1+cu124, onnxruntime-gpu=1.10, tensorflow@2.3, "jax 0.4.28", or a bare name.
static bool read_framework(Context *ctx, const char *typed, List *bounds) {
    const char *text = str_trim(ctx, typed);
    size_t length = strcspn(text, "=@ :");
    const Row *row = framework_named(ctx, str_slice(ctx, text, length));
    Version version = version_find(text + length);
    if (!row || strpbrk(text, "<>~!") || (text[length] && !version.count)) {
        List names = {0};
        EACH (const Row, known, table_rows(ctx, "framework_names.tsv")) {
            list_add(ctx, &names, cell(known, "framework"));
        }
        return fail(ctx, ERR_USAGE,
                    str_format(ctx, _("write NAME==VERSION, with one of: %s (for faster-whisper, ctranslate2)"),
                               str_join(ctx, names, ", ")),
                    _("\"%s\" is not a framework and version that cudnnctl knows"), typed);
    }
    add_bound(ctx, bounds,
              (Bound){.kind = BOUND_FRAMEWORK,
                      .framework = cell(row, "framework"),
                      .version = version,
                      .build = version_from_build_tag(text)});
    return true;
}

static bool read_version(Operation *op, const char *name, BoundKind kind, const char *example, List *bounds) {
    const char *text = str_trim(op->ctx, option(op, name));
    Version version = version_find(text);
    // sm_86 and 86 are 8.6.
    if (kind == BOUND_GPU && version.count == 1) {
        version = (Version){version.part[0] >= 20 ? 2 : 0, {version.part[0] / 10, version.part[0] % 10}};
    }
    if (text && (!version.count || !str_match(text, kind == BOUND_GPU ? "sm?#*|sm#*|compute_#*|#.#|##.#|##|1##"
                                                                      : "#*|v#*|r#*|cuda#*|cudnn#*"))) {
        return fail(op->ctx, ERR_USAGE, str_format(op->ctx, _("for example: --%s %s"), name, example),
                    _("\"%s\" is not a value for --%s"), text, name);
    }
    if (text) {
        add_bound(op->ctx, bounds,
                  (Bound){.kind = kind, .version = kind == BOUND_CUDA ? version_cut(version, 2) : version});
    }
    return true;
}

static bool read_platform(Operation *op, Platform *platform) {
    const char *text = str_lower(op->ctx, option(op, "platform"));
    *platform = text ? platform_parse(text) : os_platform();
    if (str_match(
            text,
            "win|win64|win?x64|win?amd64|windows|windows?x64|windows-x86-64|linux|linux?x64|linux-x86-64|wsl|wsl2")) {
        *platform = (Platform){str_starts(text, "win") ? SYSTEM_WINDOWS : SYSTEM_LINUX, ARCH_X86_64};
    }
    return platform->system || fail(op->ctx, ERR_USAGE, _("for example: --platform windows-x86_64, or linux-x86_64"),
                                    _("\"%s\" is not a platform"), text);
}

// What was left out is this computer's. The toolkit counts only where no framework does.
static void add_own_bounds(Operation *op, List *bounds) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    bool software_given = option(op, "framework") || option(op, "cuda") || option(op, "cudnn");
    size_t given = bounds->count;
    EACH (const Framework, framework,
          software_given ? (List){0} : survey_frameworks(machine, target_find(machine, NULL, NULL))) {
        if (framework->name && framework->build != BUILD_CPU) {
            add_bound(ctx, bounds,
                      (Bound){.kind = BOUND_FRAMEWORK,
                              .framework = framework->name,
                              .version = framework->version,
                              .build = framework->cuda});
        }
    }
    List toolkits = bounds->count || software_given ? (List){0} : survey_toolkits(machine);
    const Toolkit *toolkit = toolkit_holding(machine, toolkits, machine_variable(machine, "CUDA_PATH"));
    toolkit = toolkit ? toolkit : list_last(toolkits);
    if (toolkit && toolkit->version.count) {
        add_bound(ctx, bounds, (Bound){.kind = BOUND_CUDA, .version = version_cut(toolkit->version, 2)});
    }
    Driver driver = option(op, "driver") && option(op, "gpu") ? (Driver){0} : survey_driver(machine);
    if (driver.version && !option(op, "driver")) {
        add_bound(ctx, bounds, (Bound){.kind = BOUND_DRIVER, .version = version_parse(driver.version)});
    }
    EACH (const Gpu, gpu, option(op, "gpu") ? (List){0} : driver.gpus) {
        add_bound(ctx, bounds, (Bound){.kind = BOUND_GPU, .version = gpu->capability});
    }
    List labels = {0};
    for (size_t i = given; i < bounds->count; i++) {
        str_add_once(ctx, &labels, bound_label(ctx, bounds->items[i]));
    }
    if (labels.count) {
        add_note(op, str_format(ctx, _("taken from this computer: %s"), str_join(ctx, labels, ", ")));
    }
}

static json_t *labels_of(Context *ctx, List bounds) {
    List labels = {0};
    EACH (const Bound, bound, bounds) {
        str_add_once(ctx, &labels, bound_label(ctx, bound));
    }
    return json_texts(labels);
}

static void put_collision(Operation *op, List bounds, System system) {
    Collision collision = match_collision(op->ctx, bounds, system);
    json_t *record = put(op->result, "conflict", json_object());
    put(record, "constraints", labels_of(op->ctx, collision.bounds));
    put(record, "reasons", json_texts(collision.reasons));
    put(record, "ways_out", json_texts(collision.ways_out));
    raise_status(op, CUDNNCTL_PROBLEM);
}

static bool match(Operation *op) {
    Context *ctx = op->ctx;
    List bounds = {0};
    Platform platform;
    EACH (const char, typed, option_values(op, "framework")) {
        if (!read_framework(ctx, typed, &bounds)) {
            return false;
        }
    }
    if (!read_version(op, "cuda", BOUND_CUDA, "12.4", &bounds) ||
        !read_version(op, "cudnn", BOUND_CUDNN, "9.5", &bounds) ||
        !read_version(op, "driver", BOUND_DRIVER, "551.86", &bounds) ||
        !read_version(op, "gpu", BOUND_GPU, _("8.6, as `nvidia-smi --query-gpu=compute_cap --format=csv` gives it"),
                      &bounds) ||
        !read_platform(op, &platform)) {
        return false;
    }
    if (platform_equal(platform, os_platform())) {
        add_own_bounds(op, &bounds);
    }
    add_bound(ctx, &bounds, (Bound){.kind = BOUND_PLATFORM, .platform = platform});
    put_text(op->result, "platform", platform_name(platform));
    put(op->result, "constraints", labels_of(ctx, bounds));
    json_t *records = put_array(op->result, "matches");
    EACH (const Match, found, match_find(ctx, bounds, platform.system)) {
        json_t *record = append_object(records);
        put_text(record, "cuda", found->cuda);
        put_text(record, "cudnn", found->cudnn);
        put_text(record, "min_driver", found->min_driver);
        put_text(record, "fit", fit_name(found->fit));
        put(record, "reasons", json_texts(found->reasons));
        put(record, "reports", json_texts(found->doubts));
    }
    if (!json_array_size(records)) {
        put_collision(op, bounds, platform.system);
    }
    EACH (const Bound, bound, bounds) {
        const char *note = _(cell(framework_named(ctx, bound->framework), "note"));
        if (note) {
            add_note(op, note);
        }
    }
    return true;
}

cudnnctl_result *cudnnctl_match(const cudnnctl_request *request) {
    return operation_run(request, "match", match);
}
