#include "project/lock.h"

#include "core/catalog/drivers.h"
#include "core/catalog/table.h"
#include "core/os/files.h"
#include "core/os/system.h"
#include "project/pin.h"
#include "releases/download/offer.h"

#include <string.h>

enum { LOCK_FORMAT = 1, LARGEST_LOCK = 1024 * 1024 };

static Lock *refuse(Context *ctx, const char *path, const char *problem) {
    fail(ctx, ERR_BAD_LOCK, _("restore it from version control, or write it again with: cudnnctl lock --with VERSION"),
         _("\"%s\" cannot be used: %s"), path, problem);
    return NULL;
}

// What editing by hand or pasting leaves behind: comment lines, a Markdown fence, a comma after the last item.
static const char *without_litter(Context *ctx, const char *text) {
    List lines = str_fields(ctx, text, '\n');
    char *previous = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        char *line = str_trim(ctx, lines.items[i]);
        if (str_starts(line, "//") || str_starts(line, "#") || str_starts(line, "```")) {
            *line = '\0';
        }
        if ((*line == '}' || *line == ']') && previous && str_match(previous, "*,")) {
            previous[strlen(previous) - 1] = '\0';
        }
        previous = *line ? line : previous;
        lines.items[i] = line;
    }
    return str_join(ctx, lines, "\n");
}

static const char *trimmed(Context *ctx, const char *text, const void *unused) {
    (void)unused;
    return str_trim(ctx, text);
}

static double format_of(const json_t *record) {
    const json_t *format = json_object_get(record, "format");
    return json_is_string(format) ? version_parse(json_string_value(format)).part[0] : json_number_value(format);
}

static Version strict_version(Context *ctx, const json_t *object, const char *key, const char **problem) {
    Version version = get_version(object, key);
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value) && !str_equal(version_text(ctx, version), get_text(object, key))) {
        *problem = str_format(ctx, _("its \"%s\" is not a version in quotes"), key);
    }
    return version;
}

static const char *read_file(Context *ctx, Lock *lock, const json_t *record) {
    const char *component = str_lower(ctx, get_text(record, "component"));
    bool is_cudnn = str_equal(component, "cudnn");
    Offer file = {.component = component,
                  .name = get_text(record, "name"),
                  .sha256 = get_text(record, "sha256"),
                  .version = is_cudnn ? lock->cudnn : lock->cuda,
                  .cuda = lock->variant,
                  .platform = platform_parse(str_lower(ctx, get_text(record, "platform")))};
    size_t count = lock->files.count;
    if (file.sha256 && file.platform.system &&
        (is_cudnn || table_find(ctx, "cuda_components.tsv", "archive", component))) {
        offer_add(ctx, &lock->files, file);
    }
    if (count == lock->files.count) {
        return str_format(ctx, _("file %zu needs a plain \"name\", a \"sha256\", a \"platform\" and a \"component\""),
                          count + 1);
    }
    return NULL;
}

Lock *lock_read(Context *ctx, const char *folder) {
    const char *path = path_join(ctx, folder, LOCK_NAME);
    const char *text = os_stat(ctx, path).size > LARGEST_LOCK ? NULL : read_text(ctx, path, LARGEST_LOCK);
    json_error_t error;
    json_t *record =
        text ? json_keep(ctx, json_loads(without_litter(ctx, text), JSON_REJECT_DUPLICATES, &error)) : NULL;
    if (!record) {
        return refuse(ctx, path,
                      text ? str_format(ctx, _("line %d is not JSON%s"), error.line,
                                        str_after(text, "<<<<<<<") ? _("; it has a merge conflict") : "")
                           : _("it is unreadable, or larger than 1 MB"));
    }
    record = json_keep(ctx, json_rewrite(ctx, record, trimmed, NULL));
    if (format_of(record) > LOCK_FORMAT) {
        fail(ctx, ERR_NEWER_FORMAT, _("update cudnnctl"), _("\"%s\" was written by a newer cudnnctl"), path);
        return NULL;
    }
    const char *problem = NULL;
    Lock *lock = NEW(ctx, Lock);
    *lock = (Lock){folder,
                   strict_version(ctx, record, "cudnn", &problem),
                   strict_version(ctx, record, "cudnn_built_for", &problem),
                   strict_version(ctx, record, "cuda", &problem),
                   str_or(get_text(record, "vendor"), NULL),
                   {0},
                   json_object_get(record, "seen")};
    if (!problem && (format_of(record) < LOCK_FORMAT || !lock->cudnn.count)) {
        problem = _("it lacks its \"format\" or its \"cudnn\"");
    }
    if (lock->vendor && !path_stays_inside(ctx, lock->vendor)) {
        problem = _("its \"vendor\" is not a folder inside the project");
    }
    EACH (const json_t, file, get_items(ctx, record, "files")) {
        problem = problem ? problem : read_file(ctx, lock, file);
    }
    return problem ? refuse(ctx, path, problem) : lock;
}

const char *lock_text(Context *ctx, const Lock *lock) {
    json_t *record = json_keep(ctx, json_object());
    put_number(record, "format", LOCK_FORMAT);
    put_version(ctx, record, "cudnn", lock->cudnn);
    put_version(ctx, record, "cudnn_built_for", lock->variant);
    put_version(ctx, record, "cuda", lock->cuda);
    json_t *drivers = put(record, "min_driver", json_object());
    put_text(drivers, "windows", cuda_minimum_driver(ctx, lock->cuda, SYSTEM_WINDOWS));
    put_text(drivers, "linux", cuda_minimum_driver(ctx, lock->cuda, SYSTEM_LINUX));
    put_text(record, "vendor", lock->vendor);
    json_t *files = put_array(record, "files");
    EACH (const Offer, file, lock->files) {
        json_t *item = append_object(files);
        put_text(item, "platform", platform_name(file->platform));
        put_text(item, "component", file->component);
        put_text(item, "name", file->name);
        put_text(item, "sha256", file->sha256);
    }
    put(record, "seen", json_incref(lock->seen));
    return json_print(ctx, record);
}

List lock_files(Context *ctx, const Lock *lock, Platform platform, bool of_cuda) {
    List files = {0};
    EACH (const Offer, file, lock->files) {
        list_add(ctx, &files,
                 platform_equal(file->platform, platform) && str_equal(file->component, "cudnn") != of_cuda ? file
                                                                                                            : NULL);
    }
    return files;
}

List lock_words(Context *ctx, const Lock *lock) {
    List words = list_of(ctx, pin_word(ctx, lock->cudnn, lock->variant));
    list_add(ctx, &words, lock->cuda.count > 1 ? pin_word(ctx, (Version){0}, lock->cuda) : NULL);
    return words;
}

const char *project_folder(Context *ctx, const char *start, bool or_pin) {
    for (const char *folder = start, *below = NULL; !path_equal(folder, below);
         below = folder, folder = path_parent(ctx, folder)) {
        if (os_stat(ctx, path_join(ctx, folder, LOCK_NAME)).kind == FILE_REGULAR ||
            (or_pin && os_stat(ctx, path_join(ctx, folder, PIN_NAME)).kind == FILE_REGULAR)) {
            return folder;
        }
    }
    return NULL;
}

const char *own_project_folder(Context *ctx) {
    const char *project = project_folder(ctx, os_current_folder(ctx), true);
    return project && !path_equal(project, str_or(os_variable(ctx, "USERPROFILE"), os_variable(ctx, "HOME")))
               ? project
               : os_current_folder(ctx);
}
