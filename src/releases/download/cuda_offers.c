#include "releases/download/cuda_offers.h"

#include "core/catalog/libraries.h"
#include "releases/download/index.h"
#include "releases/download/offer.h"
#include "releases/download/redist.h"

static int by_version(const void *a, const void *b) {
    return version_compare(version_parse(*(char *const *)a), version_parse(*(char *const *)b));
}

List cuda_labels(Context *ctx, Network *network) {
    List labels = network ? redist_labels(network, "cuda") : (List){0};
    EACH (const Row, row, table_rows(ctx, "cuda_versions.tsv")) {
        str_add_once(ctx, &labels, cell(row, "release"));
    }
    list_sort(labels, by_version);
    return labels;
}

// Its own minor from the newest patch down; then, if they will do, later minors and earlier ones.
static List labels_to_try(Context *ctx, List labels, const CudaOrder *order) {
    List own = {0};
    List later = {0};
    List earlier = {0};
    EACH (const char, label, labels) {
        int place = version_compare(version_parse(label), order->wanted);
        if (!place) {
            own = list_with(ctx, own, 0, label);
        } else if (order->any_of_series && version_parse(label).part[0] == order->wanted.part[0]) {
            list_add(ctx, &later, place > 0 ? label : NULL);
            earlier = list_with(ctx, earlier, 0, place < 0 ? label : NULL);
        }
    }
    list_add_all(ctx, &own, later);
    list_add_all(ctx, &own, earlier);
    return own;
}

static bool has_component(List offers, const Row *row) {
    EACH (const Offer, offer, offers) {
        if (str_equal(offer->component, cell(row, "archive"))) {
            return true;
        }
    }
    return false;
}

static List all_rows(Context *ctx, const CudaOrder *order) {
    List rows = order->required;
    list_add_all(ctx, &rows, order->optional);
    return rows;
}

static Fetch from_manifests(Network *network, CudaOrder *order) {
    Context *ctx = network->ctx;
    List labels = labels_to_try(ctx, cuda_labels(ctx, NULL), order);
    labels = labels.count ? labels : labels_to_try(ctx, cuda_labels(ctx, network), order);
    if (order->wanted.count > 1) {
        str_add_once(
            ctx, &labels,
            version_text(ctx, (Version){3, {order->wanted.part[0], order->wanted.part[1], order->wanted.part[2]}}));
    }

    Fetch last =
        fetch_failure(ctx, FETCH_ABSENT, ERR_DOWNLOAD_NOT_FOUND, _("`cudnnctl list --available` shows the versions"),
                      _("NVIDIA has no manifest for CUDA %s"), version_text(ctx, order->wanted));
    EACH (const char, label, labels) {
        List found = {0};
        Fetch fetch = redist_offers(network, "cuda", label, order->platform, &found);
        if (fetch.status == FETCH_ABSENT || fetch.status == FETCH_NOT_CACHED) {
            last = fetch;
            continue;
        }
        if (fetch.status != FETCH_FOUND) {
            return fetch;
        }
        order->version = version_parse(label);
        EACH (const Row, row, all_rows(ctx, order)) {
            EACH (const Offer, offer, has_component(order->offers, row) ? (List){0} : found) {
                list_add(ctx, &order->offers, str_equal(offer->component, cell(row, "archive")) ? offer : NULL);
            }
        }
        return FETCHED;
    }
    return last;
}

// Where the table has no number for a library, that library is numbered like its release.
static Version version_in_release(Context *ctx, const char *label, const char *wheel) {
    Version stated = version_parse(cell(table_find(ctx, "cuda_versions.tsv", "release", label), wheel));
    return stated.count ? stated : version_cut(version_parse(label), 2);
}

static const Offer *wheel_of_release(Context *ctx, List wheels, const char *label, const char *wheel) {
    const Offer *newest = NULL;
    EACH (const Offer, offer, wheels) {
        if (version_agrees(offer->version, version_in_release(ctx, label, wheel)) &&
            (!newest || version_compare(offer->version, newest->version) > 0)) {
            newest = offer;
        }
    }
    return newest;
}

static Fetch add_wheel(Network *network, CudaOrder *order, const Row *row) {
    Context *ctx = network->ctx;
    const char *wheel = cell(row, "wheel");
    List wheels = {0};
    Fetch fetch = index_offers(network, wheel_project(ctx, wheel, order->wanted), order->platform, &wheels);
    if (fetch.status != FETCH_FOUND) {
        return fetch;
    }
    // The first wheel found settles the release that the others should be of.
    List labels = list_of(ctx, version_text(ctx, order->version));
    list_add_all(ctx, &labels, labels_to_try(ctx, cuda_labels(ctx, NULL), order));
    Offer *chosen = NULL;
    for (size_t i = 0; !chosen && i < labels.count; i++) {
        chosen = (Offer *)wheel_of_release(ctx, wheels, labels.items[i], wheel);
        order->version = chosen && !order->version.count ? version_parse(labels.items[i]) : order->version;
    }
    EACH (Offer, offer, chosen || !order->any_of_series ? (List){0} : wheels) {
        chosen = offer->version.part[0] && (!chosen || version_compare(offer->version, chosen->version) > 0) ? offer
                                                                                                             : chosen;
    }
    if (chosen) {
        chosen->component = cell(row, "archive");
        list_add(ctx, &order->offers, chosen);
    }
    return FETCHED;
}

static Fetch from_indexes(Network *network, CudaOrder *order) {
    EACH (const Row, row, all_rows(network->ctx, order)) {
        if (!cell(row, "wheel") || !cell(row, "archive") || has_component(order->offers, row)) {
            continue;
        }
        Fetch fetch = add_wheel(network, order, row);
        if (fetch.status != FETCH_FOUND && list_has(order->required, row)) {
            return fetch;
        }
    }

    if (!order->version.count) {
        order->version = cuda_series(order->wanted);
    }
    return FETCHED;
}

Fetch cuda_offers(Network *network, Supplier supplier, CudaOrder *order) {
    Context *ctx = network->ctx;
    order->offers = (List){0};
    order->version = (Version){0};
    if (version_compare(order->wanted, (Version){2, {11, 4}}) < 0 &&
        !(order->any_of_series && order->wanted.part[0] == 11)) {
        const char *number = version_text(ctx, version_cut(order->wanted, 2));
        return fetch_failure(
            ctx, FETCH_MANUAL, ERR_NEEDS_INSTALLER,
            str_format(
                ctx,
                order->platform.system == SYSTEM_LINUX
                    ? _("get the CUDA Toolkit %s runfile from https://developer.nvidia.com/cuda-toolkit-archive, and "
                        "run "
                        "it with --silent --toolkit, which leaves out its older driver")
                    : _("get the CUDA Toolkit %s installer from https://developer.nvidia.com/cuda-toolkit-archive, "
                        "choose Custom, and tick only CUDA > Runtime > Libraries (and Development, to build); untick "
                        "the "
                        "driver, which is older than yours"),
                number),
            _("NVIDIA has no separate archives of CUDA %s: they start with 11.4"), number);
    }
    Fetch fetch = supplier == FROM_INDEX ? from_indexes(network, order) : from_manifests(network, order);
    if (fetch.status != FETCH_FOUND) {
        return fetch;
    }
    EACH (const Row, row, order->required) {
        if (!has_component(order->offers, row)) {
            return fetch_failure(
                ctx, FETCH_ABSENT, ERR_DOWNLOAD_NOT_FOUND,
                _("`cudnnctl list --available` shows the versions; --source tries NVIDIA or pip's index"),
                _("%s has no %s of CUDA %s for %s"), supplier == FROM_INDEX ? _("pip's index") : _("NVIDIA's manifest"),
                cell(row, "component"), version_text(ctx, order->wanted), platform_name(order->platform));
        }
    }
    return FETCHED;
}
