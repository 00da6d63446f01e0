#include "journal/holdings/receipt.h"

#include "core/catalog/parts.h"

#include <string.h>

enum { LARGEST_RECEIPT = 4 * 1024 * 1024 };

Destination *folder_destination(Context *ctx, PlaceKind kind, const char *folder) {
    Destination *place = NEW(ctx, Destination);
    *place = (Destination){kind, folder, path_join(ctx, folder, RECEIPT_NAME)};
    return place;
}

Destination *python_destination(Context *ctx, const char *prefix, const char *site) {
    Destination *place = NEW(ctx, Destination);
    *place = (Destination){PLACE_PYTHON, prefix, path_join(ctx, site, HOOK_PACKAGE "/" RECEIPT_NAME)};
    return place;
}

const char *destination_package(Context *ctx, const Destination *place) {
    if (place->kind != PLACE_PYTHON) {
        return NULL;
    }
    return path_parent(ctx, place->receipt);
}

const char *destination_root(Context *ctx, const Destination *place) {
    if (path_is_inside(place->receipt, place->folder)) {
        return place->folder;
    }
    // Store Python keeps its packages in the user's profile.
    return path_parent(ctx, path_parent(ctx, place->receipt));
}

bool destination_in(DestinationList places, const Destination *place) {
    EACH (const Destination, other, places) {
        if (path_equal(other->receipt, place->receipt)) {
            return true;
        }
    }
    return false;
}

const char *set_of_release(Context *ctx, const char *id) {
    if (!id) {
        return NULL;
    }
    return str_format(ctx, "%s%d", str_starts_fold(id, "cudnn") ? "cudnn" : "cuda", version_find(id).part[0]);
}

// Anyone who can write the place can write its receipt, so it may name nothing outside.
static const char *read_path(Context *ctx, const char *root, const json_t *record, const char *key) {
    const char *relative = get_text(record, key);
    if (!str_or(relative, NULL) || !path_stays_inside(ctx, relative)) {
        return NULL;
    }
    const char *path = path_resolve(ctx, root, relative);
    if (!path_is_inside(path, root) || path_equal(path, root)) {
        return NULL;
    }
    return path;
}

static bool is_file_state(Node node) {
    if (node.kind == NODE_FILE || node.kind == NODE_LINK) {
        return node.identity != NULL;
    }
    return node.kind == NODE_ABSENT || node.kind == NODE_FOLDER;
}

static bool read_file(Context *ctx, const char *root, const json_t *record, Receipt *receipt) {
    ReceiptFile *file = NEW(ctx, ReceiptFile);
    *file = (ReceiptFile){.path = read_path(ctx, root, record, "path"),
                          .set = get_text(record, "set"),
                          .original = node_from_json(json_object_get(record, "original")),
                          .placed = node_from_json(json_object_get(record, "placed"))};
    if (json_object_get(record, "previous")) {
        file->previous = node_from_json(json_object_get(record, "previous"));
    }
    list_add(ctx, &receipt->files, file);
    return file->path && is_file_state(file->original) && is_file_state(file->placed) && is_file_state(file->previous);
}

static bool read_release(Context *ctx, const char *root, const json_t *record, Receipt *receipt) {
    ReceiptRelease *release = NEW(ctx, ReceiptRelease);
    *release = (ReceiptRelease){get_text(record, "id"), read_path(ctx, root, record, "front")};
    list_add(ctx, &receipt->releases, release);
    return release->id && release->front;
}

Receipt *receipt_parse(Context *ctx, const Destination *place, const char *text) {
    Receipt *receipt = NEW(ctx, Receipt);
    receipt->place = *place;
    const json_t *document = json_parse(ctx, text);
    const char *root = destination_root(ctx, place);
    bool whole = get_number(document, "format") == RECEIPT_FORMAT;
    EACH (const json_t, record, get_items(ctx, document, "files")) {
        whole &= read_file(ctx, root, record, receipt);
    }
    EACH (const json_t, record, get_items(ctx, document, "releases")) {
        whole &= read_release(ctx, root, record, receipt);
    }
    if (!whole) {
        bool is_newer = get_number(document, "format") > RECEIPT_FORMAT;
        *receipt = (Receipt){.place = *place, .state = is_newer ? RECEIPT_NEWER : RECEIPT_DAMAGED};
        return receipt;
    }

    receipt->state = RECEIPT_WHOLE;
    if (place->kind != PLACE_PYTHON) {
        bool is_toolkit = place_kind_named(get_text(document, "kind")) == PLACE_TOOLKIT;
        receipt->place.kind = is_toolkit ? PLACE_TOOLKIT : PLACE_PROGRAM;
    }
    return receipt;
}

Receipt *receipt_read(Context *ctx, const Destination *place) {
    if (os_stat(ctx, place->receipt).kind != FILE_ABSENT) {
        return receipt_parse(ctx, place, read_text(ctx, place->receipt, LARGEST_RECEIPT));
    }
    // A change that was killed may have written it, and not yet renamed it into place.
    Receipt *receipt = receipt_parse(ctx, place, read_text(ctx, spare_path(ctx, place->receipt), LARGEST_RECEIPT));
    if (receipt->state != RECEIPT_WHOLE) {
        receipt->state = RECEIPT_ABSENT;
    }
    return receipt;
}

static void put_path(Context *ctx, json_t *record, const char *key, const char *root, const char *path) {
    const char *relative = path + strlen(root);
    relative += strspn(relative, "/\\");
    if (path_is_windows(root)) {
        relative = str_replace(ctx, relative, "\\", "/");
    }
    put_text(record, key, relative);
}

const char *receipt_text(Context *ctx, const Receipt *receipt) {
    const char *root = destination_root(ctx, &receipt->place);
    json_t *document = json_keep(ctx, json_object());
    put_number(document, "format", RECEIPT_FORMAT);
    put_text(document, "kind", place_kind_name(receipt->place.kind));

    json_t *releases = put_array(document, "releases");
    EACH (const ReceiptRelease, release, receipt->releases) {
        json_t *record = append_object(releases);
        put_text(record, "id", release->id);
        put_path(ctx, record, "front", root, release->front);
    }

    json_t *files = put_array(document, "files");
    EACH (const ReceiptFile, file, receipt->files) {
        json_t *record = append_object(files);
        put_path(ctx, record, "path", root, file->path);
        put_text(record, "set", file->set);
        put(record, "original", node_to_json(file->original));
        put(record, "placed", node_to_json(file->placed));
        if (file->previous.kind != NODE_ABSENT) {
            put(record, "previous", node_to_json(file->previous));
        }
    }
    return json_print(ctx, document);
}

ReceiptFile *receipt_file(const Receipt *receipt, const char *path) {
    EACH (ReceiptFile, file, receipt->files) {
        if (path_equal(file->path, path)) {
            return file;
        }
    }
    return NULL;
}

bool receipt_file_is_own(const ReceiptFile *file, Node current) {
    if (current.kind == NODE_ABSENT || node_equal(current, file->original)) {
        return false;
    }
    return node_equal(current, file->placed) || node_equal(current, file->previous);
}

static bool was_replaced_by_others(Context *ctx, const ReceiptFile *file) {
    return os_lstat(ctx, file->path).kind != FILE_ABSENT && !node_is_at(ctx, file->path, file->placed, COMPARE_BYTES) &&
           !node_is_at(ctx, file->path, file->previous, COMPARE_BYTES) &&
           !node_is_at(ctx, file->path, file->original, COMPARE_BYTES);
}

void receipt_yield_links(Context *ctx, Receipt *receipt) {
    EACH (ReceiptFile, link, receipt->files) {
        if (link->placed.kind != NODE_LINK || !node_is_at(ctx, link->path, link->placed, COMPARE_BYTES)) {
            continue;
        }
        EACH (const char, path, link_chain(ctx, link->path)) {
            const ReceiptFile *file = receipt_file(receipt, path);
            if (file && was_replaced_by_others(ctx, file)) {
                link->original = link->placed;
            }
        }
    }
}

// Returns whether the step replaces something of cudnnctl's.
static bool enter_step(Context *ctx, Receipt *receipt, const Step *step, const char *set) {
    ReceiptFile *file = receipt_file(receipt, step->path);
    if (!file) {
        file = NEW(ctx, ReceiptFile);
        file->path = step->path;
        list_add(ctx, &receipt->files, file);
    }

    bool replaces_own = receipt_file_is_own(file, step->before);
    file->previous = (Node){.kind = NODE_ABSENT};
    if (replaces_own) {
        file->previous = step->before;
    } else if (step->before.kind != NODE_ABSENT) {
        file->original = step->before;
    }
    file->placed = step->after;
    file->set = set;
    return replaces_own;
}

static const char *placed_set(Context *ctx, PlacementList placements, const char *pattern) {
    EACH (const Placement, placement, placements) {
        const char *set = set_of_release(ctx, placement->release);
        if (str_match(set, pattern)) {
            return set;
        }
    }
    return NULL;
}

static const char *set_of_step(Context *ctx, const Receipt *receipt, const Step *step, PlacementList placements) {
    const char *name = path_name(step->path);
    const char *folder = path_parent(ctx, step->path);
    if (step_is_folder(step)) {
        return NULL;
    }
    if (path_equal(path_parent(ctx, folder), destination_package(ctx, &receipt->place))) {
        return path_name(folder);
    }

    PartName part = part_name_parse(ctx, name);
    if (part.role == ROLE_LIBRARY) {
        return str_format(ctx, "cudnn%d", part.version.part[0]);
    }
    if (part.role != ROLE_NONE) {
        return placed_set(ctx, placements, "cudnn#*");
    }
    if (receipt->place.kind == PLACE_PYTHON) {
        return NULL;
    }
    return placed_set(ctx, placements, "cuda#*");
}

static void drop_release_at(Context *ctx, Receipt *receipt, const char *front) {
    ReceiptReleaseList kept = {0};
    EACH (ReceiptRelease, release, receipt->releases) {
        if (!path_equal(release->front, front)) {
            list_add(ctx, &kept, release);
        }
    }
    receipt->releases = kept;
}

// A path that is as it was before cudnnctl came needs no entry, once no interrupted change can be in between.
static void drop_restored_files(Context *ctx, Receipt *receipt) {
    ReceiptFileList kept = {0};
    EACH (ReceiptFile, file, receipt->files) {
        if (!node_equal(file->original, file->placed) || !node_is_at(ctx, file->path, file->placed, COMPARE_QUICKLY)) {
            list_add(ctx, &kept, file);
        }
    }
    receipt->files = kept;
}

void receipt_enter_change(Context *ctx, Receipt *receipt, StepList steps, PlacementList placements) {
    const char *root = destination_root(ctx, &receipt->place);
    drop_restored_files(ctx, receipt);
    EACH (Step, step, steps) {
        drop_release_at(ctx, receipt, step->path);
        step->replaces_own = enter_step(ctx, receipt, step, set_of_step(ctx, receipt, step, placements));
    }

    EACH (const Placement, placement, placements) {
        if (placement->release && path_is_inside(placement->front, root) && !path_equal(placement->front, root)) {
            ReceiptRelease *release = NEW(ctx, ReceiptRelease);
            *release = (ReceiptRelease){placement->release, placement->front};
            drop_release_at(ctx, receipt, placement->front);
            list_add(ctx, &receipt->releases, release);
        }
    }
}
