#include "project/locked_files.h"

#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "core/os/digest.h"
#include "releases/download/cache.h"
#include "releases/download/index.h"
#include "releases/download/redist.h"
#include "releases/sources.h"

bool find_locked_file(const Network *network, Offer *file, List folders) {
    Context *ctx = network->ctx;
    List paths = list_of(ctx, cached_file(network, file));
    EACH (const char, folder, folders) {
        List names = {0};
        os_list(ctx, folder, &names);
        EACH (const char, name, names) {
            list_add(ctx, &paths, archive_names_agree(ctx, name, file->name) ? path_join(ctx, folder, name) : NULL);
        }
    }
    EACH (const char, path, paths) {
        if (!file->path && os_stat(ctx, path).kind == FILE_REGULAR && str_equal(hash_file(ctx, path), file->sha256)) {
            file->path = path;
        }
        ctx_take_error(ctx);
    }
    return file->path != NULL;
}

static Fetch offers_like(Network *network, const Offer *file, List *offers) {
    Context *ctx = network->ctx;
    if (str_equal(file->component, "cudnn")) {
        return cudnn_offers(network, offer_is_wheel(file) ? FROM_INDEX : FROM_NVIDIA, file->version, file->cuda,
                            file->platform, offers);
    }
    const char *wheel = cell(table_find(ctx, "cuda_components.tsv", "archive", file->component), "wheel");
    if (offer_is_wheel(file) && wheel) {
        return index_offers(network, wheel_project(ctx, wheel, file->version), file->platform, offers);
    }
    return redist_offers(network, "cuda", version_text(ctx, file->version), file->platform, offers);
}

Fetch locate_locked_file(Network *network, Offer *file) {
    Context *ctx = network->ctx;
    List offers = {0};
    if (network->offline) {
        return fetch_failure(ctx, FETCH_NOT_CACHED, ERR_OFFLINE,
                             _("name the folder that has it with --vendor DIR, or leave out --offline"),
                             _("%s is not in the project or the cache with the locked hash"), file->name);
    }
    Fetch fetch = offers_like(network, file, &offers);
    if (fetch.status != FETCH_FOUND) {
        return fetch;
    }
    EACH (const Offer, offer, offers) {
        if (str_equal_fold(offer->name, file->name) && offer->sha256 && !str_equal(offer->sha256, file->sha256)) {
            return fetch_failure(ctx, FETCH_ALTERED, ERR_HASH_MISMATCH,
                                 _("find out who changed cudnnctl.lock, and why"),
                                 _("the lock gives %s the hash %s, but the published file has %s"), file->name,
                                 file->sha256, offer->sha256);
        }
        if (str_equal_fold(offer->name, file->name) && offer->url) {
            file->name = offer->name;
            file->url = offer->url;
            file->size = offer->size;
            return FETCHED;
        }
    }
    return fetch_failure(
        ctx, FETCH_MANUAL, ERR_NOT_AVAILABLE,
        _("get that file from a colleague, or from NVIDIA after a login, and name its folder with --vendor DIR"),
        _("%s cannot be downloaded"), file->name);
}

// It is listed before it is fetched, while the cache still tells whether it was there.
static Fetch download_locked_file(Operation *op, const Home *home, Network *network, Offer *file) {
    Fetch fetch = locate_locked_file(network, file);
    if (fetch.status != FETCH_FOUND) {
        return fetch;
    }
    put_download(op, network, file);
    if (option(op, "dry-run")) {
        return FETCHED;
    }
    const char *path;
    fetch = obtain(op, home, network, file, &path);
    if (fetch.status == FETCH_FOUND) {
        file->path = path;
        return fetch;
    }
    json_t *listed = json_object_get(op->result, "downloads");
    json_array_remove(listed, json_array_size(listed) - 1);
    return fetch;
}

const Offer *reach_locked_file(Operation *op, const Home *home, Network *network, List alternatives, List folders) {
    Context *ctx = op->ctx;
    Suppliers suppliers;
    Error first = {0};
    EACH (Offer, file, alternatives) {
        if (file->path || find_locked_file(network, file, folders)) {
            return file;
        }
    }
    if (!read_suppliers(op, network, offer_is_wheel(list_at(alternatives, 0)) ? FROM_INDEX : FROM_NVIDIA, &suppliers)) {
        return NULL;
    }
    // A file with no alternative has to come from where it is.
    for (size_t i = 0; i < suppliers.count; i++) {
        EACH (Offer, file, alternatives) {
            if (alternatives.count > 1 ? offer_is_wheel(file) != (suppliers.order[i] == FROM_INDEX) : i > 0) {
                continue;
            }
            Fetch fetch = download_locked_file(op, home, network, file);
            if (fetch.status == FETCH_FOUND) {
                return file;
            }
            if (fetch.status == FETCH_ALTERED || fetch.status == FETCH_DECLINED) {
                fail(ctx, fetch.error.code, fetch.error.hint, "%s", fetch.error.message);
                return NULL;
            }
            if (!first.code) {
                first = fetch.error;
            }
        }
    }
    if (first.code) {
        fail(ctx, first.code, first.hint, "%s", first.message);
        return NULL;
    }
    fail(ctx, ERR_NOT_AVAILABLE, _("leave out --source"), _("the lock has no file from that source"));
    return NULL;
}
