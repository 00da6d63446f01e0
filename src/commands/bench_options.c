#include "commands/bench_options.h"

#include "commands/check_options.h"
#include "verify/gpu/problem.h"

enum { LARGEST_SIZE = 1 << 24, USUAL_REPEAT = 20, MOST_REPEAT = 10000 };

// cuDNN's classic calls count elements in an int.
static const double most_elements = 2147483647;

static const Row *find_preset(Operation *op) {
    List rows = table_rows(op->ctx, "presets.tsv");
    const char *wanted = option(op, "preset");
    List names = {0};
    EACH (const Row, row, rows) {
        if (!wanted || str_equal_fold(cell(row, "name"), wanted)) {
            return row;
        }
        list_add(op->ctx, &names, cell(row, "name"));
    }
    fail(op->ctx, ERR_USAGE, str_format(op->ctx, _("the presets are %s"), str_join(op->ctx, names, ", ")),
         _("there is no preset \"%s\""), wanted);
    return NULL;
}

// "N" for both directions, or "HEIGHT,WIDTH".
static bool read_pair(Operation *op, const char *name, const char *usual, int least, int *height, int *width) {
    const char *text = option(op, name) ? option(op, name) : usual;
    List fields = str_after(text, ",") ? str_fields(op->ctx, text, ',') : (List){0};
    return read_number(op->ctx, name, fields.count == 2 ? list_at(fields, 0) : text, least, LARGEST_SIZE, height) &&
           read_number(op->ctx, name, fields.count == 2 ? list_at(fields, 1) : text, least, LARGEST_SIZE, width);
}

static bool read_shape(Operation *op, Problem *problem) {
    static const char *const names[] = {"n", "c", "h", "w", "k", "r", "s"};
    int *const sizes[] = {&problem->n, &problem->c, &problem->h, &problem->w, &problem->k, &problem->r, &problem->s};
    const Row *preset = find_preset(op);
    for (size_t i = 0; preset && i < COUNT_OF(names); i++) {
        const char *text = option(op, names[i]) ? option(op, names[i]) : cell(preset, names[i]);
        if (!read_number(op->ctx, names[i], text, 1, LARGEST_SIZE, sizes[i])) {
            return false;
        }
    }
    // The default preset's padding goes with its filter, not with one that the user gave.
    bool own_filter = !option(op, "preset") && (option(op, "r") || option(op, "s"));
    return preset &&
           read_pair(op, "padding", own_filter ? "0" : cell(preset, "padding"), 0, &problem->pad_h, &problem->pad_w) &&
           read_pair(op, "stride", cell(preset, "stride"), 1, &problem->stride_h, &problem->stride_w);
}

static bool check_shape(Context *ctx, const Problem *problem) {
    static const char *const names[TENSOR_COUNT] = {"input", "filter", "output"};
    int height = problem->h + 2 * problem->pad_h;
    int width = problem->w + 2 * problem->pad_w;
    if (problem->r > height || problem->s > width) {
        return fail(ctx, ERR_USAGE, _("make --r and --s smaller, or add --padding"),
                    _("a filter of %dx%d does not fit into a padded input of %dx%d"), problem->r, problem->s, height,
                    width);
    }
    for (TensorRole role = TENSOR_INPUT; role < TENSOR_COUNT; role++) {
        Extent extent = problem_extent(problem, role);
        if ((double)extent.n * extent.c * extent.h * extent.w > most_elements) {
            return fail(ctx, ERR_USAGE, _("make --n or another size smaller"),
                        _("the %s of %dx%dx%dx%d has more than the %.0f elements that cuDNN takes"), names[role],
                        extent.n, extent.c, extent.h, extent.w, most_elements);
        }
    }
    return true;
}

// The first is the default.
static bool read_choice(Operation *op, const char *name, const char *const *choices, int count, int *chosen) {
    *chosen = name_index(choices, count, option(op, name) ? option(op, name) : choices[0]);
    List names = {0};
    for (int i = 0; i < count; i++) {
        list_add(op->ctx, &names, choices[i]);
    }
    return *chosen < count ||
           fail(op->ctx, ERR_USAGE, str_format(op->ctx, _("give one of %s"), str_join(op->ctx, names, ", ")),
                _("--%s cannot be \"%s\""), name, option(op, name));
}

// By name, constant or number; -1 when the pass has no such algorithm.
static int find_algorithm(Context *ctx, Pass pass, const char *wanted, List *names) {
    int number = 0;
    int found = -1;
    EACH (const Row, row, pass_algorithms(ctx, pass)) {
        str_add_once(ctx, names, cell(row, "name"));
        if (str_equal_fold(cell(row, "name"), str_replace(ctx, wanted, "-", "_")) ||
            str_equal_fold(cell(row, "constant"), wanted) || str_equal(str_format(ctx, "%d", number), wanted)) {
            found = number;
        }
        number++;
    }
    return found;
}

static bool put_passes(Operation *op, json_t *request) {
    Context *ctx = op->ctx;
    const char *const choices[] = {pass_names[0], pass_names[1], pass_names[2], "all"};
    const char *wanted = option(op, "algo") ? option(op, "algo") : "all";
    int chosen = 0;
    if (!read_choice(op, "pass", choices, PASS_COUNT + 1, &chosen)) {
        return false;
    }
    json_t *passes = put_array(request, "passes");
    List names = list_of(ctx, "all");
    for (Pass pass = PASS_FORWARD; pass < PASS_COUNT; pass++) {
        if (chosen != PASS_COUNT && chosen != (int)pass) {
            continue;
        }
        int algorithm = find_algorithm(ctx, pass, wanted, &names);
        if (algorithm >= 0 || str_equal_fold(wanted, "all")) {
            json_array_append_new(passes, json_pack("{ss so}", "pass", pass_names[pass], "algorithm",
                                                    algorithm >= 0 ? json_integer(algorithm) : json_null()));
        }
    }
    return json_array_size(passes) ||
           fail(ctx, ERR_USAGE, str_format(ctx, _("give one of %s"), str_join(ctx, names, ", ")),
                _("--pass %s has no algorithm \"%s\""), choices[chosen], wanted);
}

json_t *bench_request(Operation *op) {
    Context *ctx = op->ctx;
    json_t *request = json_keep(ctx, json_object());
    Problem problem = {0};
    int precision = 0;
    int layout = 0;
    int repeat = USUAL_REPEAT;
    if (!read_shape(op, &problem) || !check_shape(ctx, &problem) ||
        !read_choice(op, "dtype", precision_names, PRECISION_COUNT, &precision) ||
        !read_choice(op, "layout", layout_names, LAYOUT_COUNT, &layout) || !put_passes(op, request) ||
        (option(op, "repeat") && !read_number(ctx, "repeat", option(op, "repeat"), 1, MOST_REPEAT, &repeat))) {
        return NULL;
    }
    problem.precision = (Precision)precision;
    problem.layout = (TensorLayout)layout;
    put(request, "problem", problem_to_json(&problem));
    put_number(request, "repeat", (uint64_t)repeat);
    return request;
}
