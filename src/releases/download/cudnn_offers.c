#include "releases/download/cudnn_offers.h"

#include "core/catalog/releases.h"
#include "releases/download/index.h"
#include "releases/download/offer.h"
#include "releases/download/redist.h"

#include <stdlib.h>

enum { FIRST_WHEEL_CUDA = 11, LAST_KNOWN_CUDA = 13, OLDEST_CUDNN = 7, MOST_NEW_MANIFESTS = 12 };

List known_cudnn_offers(const Network *network, Supplier supplier, Platform platform) {
    Context *ctx = network->ctx;
    const char *platform_text = supplier == FROM_INDEX ? platform_name(platform) : redist_platform(ctx, platform);
    List offers = {0};
    EACH (const Row, row, table_rows(ctx, "archives.tsv")) {
        const char *where = cell(row, "where");
        if (!str_equal(cell(row, "platform"), platform_text) || str_equal(where, "index") != (supplier == FROM_INDEX)) {
            continue;
        }
        const char *folder =
            str_equal(where, "redist") ? str_format(ctx, "cudnn/redist/cudnn/%s", platform_text) : where;
        offer_add(ctx, &offers,
                  (Offer){"cudnn", cell(row, "file"),
                          str_match(where, "login|index")
                              ? NULL
                              : str_format(ctx, "%s/%s/%s", network->nvidia, folder, cell(row, "file")),
                          cell(row, "sha256"), strtoull(str_or(cell(row, "size"), "0"), NULL, 10),
                          version_parse(cell(row, "cudnn")), version_parse(cell(row, "cuda")), platform, NULL});
    }
    return offers;
}

// A built-in hash outranks what a server says.
static void keep_wanted(Context *ctx, List found, Version wanted, Version cuda, List *offers) {
    EACH (Offer, offer, found) {
        const Row *row = table_find(ctx, "archives.tsv", "file", offer->name);
        if (cell(row, "sha256") && !str_equal(cell(row, "where"), "login")) {
            offer->sha256 = cell(row, "sha256");
            offer->size = strtoull(str_or(cell(row, "size"), "0"), NULL, 10);
        }
        if (str_equal(offer->component, "cudnn") && offer->version.part[0] >= OLDEST_CUDNN &&
            !version_conflicts(offer->version, wanted) &&
            (!cuda.count || release_fit(ctx, offer->version, offer->cuda, cuda) != FIT_NO)) {
            list_add(ctx, offers, offer);
        }
    }
}

static Fetch wheel_offers(Network *network, Version wanted, Version cuda, Platform platform, List *offers) {
    Context *ctx = network->ctx;
    for (int major = cuda.count ? cuda.part[0] : FIRST_WHEEL_CUDA;
         major >= FIRST_WHEEL_CUDA && major <= (cuda.count ? cuda.part[0] : LAST_KNOWN_CUDA); major++) {
        List found = {0};
        Fetch fetch = index_offers(network, str_format(ctx, "nvidia-cudnn-cu%d", major), platform, &found);
        if (fetch.status != FETCH_FOUND && !(network->offline && !cuda.count)) {
            return fetch;
        }

        EACH (Offer, offer, found) {
            offer->component = "cudnn";
            offer->cuda = (Version){1, {major}};
        }
        keep_wanted(ctx, found, wanted, cuda, offers);
    }
    return FETCHED;
}

static bool has_release(List offers, Version release) {
    EACH (const Offer, offer, offers) {
        if (version_agrees(offer->version, release)) {
            return true;
        }
    }
    return false;
}

// A mirror often has only some releases. Where it lists its manifests, and has one that will do, the others are left
// out.
static List on_the_mirror(Network *network, List offers) {
    List labels = redist_labels(network, "cudnn");
    List listed = {0};
    EACH (const Offer, offer, offers) {
        list_add(network->ctx, &listed,
                 str_in(labels, version_text(network->ctx, version_cut(offer->version, 3))) ? offer : NULL);
    }
    return listed.count ? listed : offers;
}

static Fetch archive_offers(Network *network, Version wanted, Version cuda, Platform platform, List *offers) {
    Context *ctx = network->ctx;
    List known = known_cudnn_offers(network, FROM_NVIDIA, platform);
    Version newest = {0};
    EACH (const Offer, offer, known) {
        newest = version_compare(offer->version, newest) >= 0 ? offer->version : newest;
    }
    keep_wanted(ctx, known, wanted, cuda, offers);
    bool unlisted = wanted.count > 1 && !has_release(known, wanted);
    if (version_compare(wanted, version_cut(newest, 2)) < 0 && !(unlisted && version_in_range(wanted, ">=8.5"))) {
        return FETCHED;
    }
    List labels = {0};
    EACH (const char, label, redist_labels(network, "cudnn")) {
        Version release = version_parse(label);
        bool is_new = unlisted ? !has_release(known, release) : version_compare(release, newest) > 0;
        list_add(ctx, &labels,
                 is_new && !version_conflicts(release, wanted) && labels.count < MOST_NEW_MANIFESTS ? label : NULL);
    }
    if (unlisted && !labels.count) {
        list_add(ctx, &labels, version_text(ctx, (Version){3, {wanted.part[0], wanted.part[1], wanted.part[2]}}));
    }
    EACH (const char, label, labels) {
        List found = {0};
        Fetch fetch = redist_offers(network, "cudnn", label, platform, &found);
        if (unlisted && fetch.status != FETCH_FOUND && fetch.status != FETCH_ABSENT) {
            return fetch;
        }

        keep_wanted(ctx, found, wanted, cuda, offers);
    }
    return FETCHED;
}

Fetch cudnn_offers(Network *network, Supplier supplier, Version wanted, Version cuda, Platform platform, List *offers) {
    if (supplier == FROM_INDEX) {
        return wheel_offers(network, wanted, cuda, platform, offers);
    }
    Fetch fetch = archive_offers(network, wanted, cuda, platform, offers);
    if (fetch.status == FETCH_FOUND && network->has_mirror && wanted.count && offers->count > 1) {
        *offers = on_the_mirror(network, *offers);
    }
    return fetch;
}
