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

static const char *link_of(Context *ctx, const char *tag) {
    const char *lower = str_lower(ctx, tag);
    const char *value = str_after(lower, "href=");
    if (!value || str_after(lower, "data-yanked")) {
        return NULL;
    }
    value = tag + (value - lower);
    bool quoted = *value == '"' || *value == '\'';
    return str_replace(ctx, str_slice(ctx, value + quoted, strcspn(value + quoted, quoted ? "\"'" : " \t\r\n")),
                       "&amp;", "&");
}

List index_parse(Context *ctx, const char *text, const char *url, const char *project, Platform platform) {
    const char *start = str_format(ctx, "%s-#*", str_replace(ctx, project, "-", "?"));
    List offers = {0};
    for (const char *at = text; (at = str_after(at, "<"));) {
        size_t length = strcspn(at, "<");
        const char *end = memchr(at, '>', length);
        // An attribute may hold a bare >, as data-requires-python=">=3" does.
        while (end && end[-1] == '"' && end[1] == '=') {
            end = memchr(end + 1, '>', length - (size_t)(end + 1 - at));
        }
        const char *link = end && end - at < LONGEST_TAG && ascii_lower(*at) == 'a'
                               ? link_of(ctx, str_slice(ctx, at, (size_t)(end - at)))
                               : NULL;
        const char *name = link ? url_decode(ctx, path_name(str_slice(ctx, link, strcspn(link, "?#")))) : NULL;
        if (link && str_match(name, start) && str_match(name, wheel_pattern(platform))) {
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

Fetch index_offers(Network *network, const char *project, Platform platform, List *offers) {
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
