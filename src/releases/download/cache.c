#include "releases/download/cache.h"

#include "core/os/digest.h"
#include "core/os/files.h"
#include "core/os/folders.h"
#include "core/os/url.h"
#include "releases/download/transfer.h"

#include <string.h>

enum { KEY_DIGITS = 16, LARGEST_KEPT_PAGE = 17 * 1024 * 1024, HASH_TRIES = 2 };

static bool fail_offline(Context *ctx, const char *what) {
    return fail(ctx, ERR_OFFLINE, _("leave out --offline, or give cudnnctl an archive that you have"),
                _("%s is not in the cache"), what);
}

// A kept page's first line is the address that it came from in the end.
static bool load_page(const Network *network, const char *path, Page *page) {
    const char *kept = read_text(network->ctx, path, LARGEST_KEPT_PAGE);
    page->text = str_after(kept, "\n");
    page->url = page->text ? str_slice(network->ctx, kept, strcspn(kept, "\n")) : NULL;
    return page->text || fail_offline(network->ctx, url_shown(network->ctx, page->asked_url));
}

const Page *fetch_page(Network *network, const char *url, bool (*is_sound)(Context *ctx, const char *text)) {
    Context *ctx = network->ctx;
    EACH (const Page, known, network->pages) {
        if (str_equal(known->asked_url, url)) {
            return known;
        }
    }
    const char *path =
        path_join(ctx, network->cache, str_format(ctx, "pages/%.*s", KEY_DIGITS, hash_bytes(ctx, bytes_of(url))));
    Page *page = NEW(ctx, Page);
    Transfer transfer = {.url = url};
    page->asked_url = url;
    if (network->offline) {
        return load_page(network, path, page) ? page : NULL;
    }
    if (!transfer_run(network, &transfer)) {
        return NULL;
    }
    *page = (Page){url, transfer.url, decode_text(ctx, bytes_of(transfer.text))};
    if (!is_sound(ctx, page->text)) {
        fail(ctx, ERR_DOWNLOAD_FAILED,
             _("check any mirror that you set, and whether the network wants you to log in first"),
             _("cannot download %s: the server sent another page"), url_shown(ctx, url));
        return NULL;
    }
    if (!network->read_only &&
        !(make_folders(ctx, path_parent(ctx, path)) &&
          replace_file(ctx, path, str_format(ctx, "%s\n%s", url_shown(ctx, page->url), page->text)))) {
        return NULL;
    }
    list_add(ctx, &network->pages, page);
    return page;
}

static const char *cache_path(const Network *network, const Offer *offer) {
    return path_join(network->ctx, network->cache,
                     str_format(network->ctx, "%.*s/%s", KEY_DIGITS, str_or(offer->sha256, "unhashed"), offer->name));
}

const char *cached_file(const Network *network, const Offer *offer) {
    const char *path = cache_path(network, offer);
    return os_stat(network->ctx, path).kind == FILE_REGULAR ? path : NULL;
}

static bool download(const Network *network, const Offer *offer, const char *path) {
    Context *ctx = network->ctx;
    const char *part = str_format(ctx, "%s.part", path);
    const char *hash = NULL;
    for (int tries = 0; tries < HASH_TRIES; tries++) {
        Transfer transfer = {offer->url, part, offer->size, str_format(ctx, _("downloading %s"), offer->name), NULL};
        // With no hash to check the joint by, an earlier run's bytes are not trusted.
        if ((!offer->sha256 && !os_remove(ctx, part)) || !transfer_run(network, &transfer) ||
            !(hash = hash_file(ctx, part))) {
            return false;
        }
        if (!offer->sha256 || str_equal(hash, offer->sha256)) {
            return os_rename(ctx, part, path) == RENAME_DONE;
        }
        discard_tree(ctx, part);
    }
    return fail(ctx, ERR_HASH_MISMATCH, _("the server or a proxy alters it: try another mirror, or --source"),
                _("the SHA-256 of %s is %s, not %s"), url_shown(ctx, offer->url), hash, offer->sha256);
}

const char *fetch_offer(const Network *network, const Offer *offer) {
    Context *ctx = network->ctx;
    const char *path = cache_path(network, offer);
    if (cached_file(network, offer) &&
        (offer->sha256 ? str_equal(hash_file(ctx, path), offer->sha256) : network->offline)) {
        return path;
    }
    if (network->offline) {
        fail_offline(ctx, offer->name);
        return NULL;
    }
    bool fetched = make_folders(ctx, path_parent(ctx, path)) && download(network, offer, path);
    discard_if_empty(ctx, path_parent(ctx, path));
    discard_if_empty(ctx, network->cache);
    return fetched ? path : NULL;
}
