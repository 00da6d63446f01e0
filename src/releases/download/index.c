#include "releases/download/index.h"

#include "core/base/path.h"
#include "core/os/url.h"
#include "releases/download/cache.h"

#include <string.h>

enum { LONGEST_TAG = 4096 };

static const char *wheel_pattern(Platform platform) {
    if (platform.system == SYSTEM_WINDOWS) {
        return platform.arch == ARCH_ARM64 ? "*-win_arm64.whl" : "*-win_amd64.whl";
    }
    return platform.arch == ARCH_ARM64 ? "*linux*_aarch64.whl" : "*linux*_x86_64.whl";
}

// NULL for no tag, no link, or a withdrawn file.
static const char *link_of(Context *ctx, const char *tag) {
    const char *lower = str_lower(ctx, tag);
    const char *value = str_after(lower, "href=");
    if (!value || str_after(lower, "data-yanked")) {
        return NULL;
    }

    value = tag + (value - lower);
    const char *ends = " \t\r\n";
    if (*value == '"' || *value == '\'') {
        value++;
        ends = "\"'";
    }
    return str_replace(ctx, str_slice(ctx, value, strcspn(value, ends)), "&amp;", "&");
}

// What stands between a link's < and >, given the text after the <. NULL for any other tag.
static const char *anchor_tag(Context *ctx, const char *start) {
    size_t length = strcspn(start, "<");
    const char *end = memchr(start, '>', length);
    // An attribute may hold a bare >, as data-requires-python=">=3" does.
    while (end && end[-1] == '"' && end[1] == '=') {
        end = memchr(end + 1, '>', length - (size_t)(end + 1 - start));
    }
    if (!end || end - start >= LONGEST_TAG || ascii_lower(*start) != 'a') {
        return NULL;
    }
    return str_slice(ctx, start, (size_t)(end - start));
}

OfferList index_parse(Context *ctx, const char *text, const char *url, const char *project, Platform platform) {
    const char *project_pattern = str_format(ctx, "%s-#*", str_replace(ctx, project, "-", "?"));
    OfferList offers = {0};
    for (const char *at = str_after(text, "<"); at; at = str_after(at, "<")) {
        const char *link = link_of(ctx, anchor_tag(ctx, at));
        if (!link) {
            continue;
        }

        const char *name = url_decode(ctx, path_name(str_slice(ctx, link, strcspn(link, "?#"))));
        if (str_match(name, project_pattern) && str_match(name, wheel_pattern(platform))) {
            offer_add(ctx, &offers,
                      (Offer){.name = name,
                              .url = url_resolve(ctx, url, str_slice(ctx, link, strcspn(link, "#"))),
                              .sha256 = str_after(link, "#sha256="),
                              .version = version_parse(name + strlen(project) + 1),
                              .platform = platform});
        }
    }
    return offers;
}

static bool is_project_page(Context *ctx, const char *text) {
    return str_match(str_lower(ctx, text), "*nvidia*");
}

Fetch index_offers(Network *network, const char *project, Platform platform, OfferList *offers) {
    Context *ctx = network->ctx;
    Fetch first_failure = FETCHED;
    bool answered = false;
    EACH (const char, index, network->indexes) {
        const Page *page;
        Fetch fetch = fetch_page(network, str_format(ctx, "%s/%s/", index, project), is_project_page, &page);
        if (fetch.status == FETCH_FOUND) {
            list_add_all(ctx, offers, index_parse(ctx, page->text, page->url, project, platform));
        }
        if (fetch.status == FETCH_FOUND || fetch.status == FETCH_ABSENT) {
            answered = true;
        } else if (first_failure.status == FETCH_FOUND) {
            first_failure = fetch;
        }
    }
    return answered ? FETCHED : first_failure;
}
