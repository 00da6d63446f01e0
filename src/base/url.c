#include "base/url.h"

#include "base/path.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

char *url_decode(Context *ctx, const char *text) {
    char *decoded = ctx_alloc(ctx, strlen(text) + 1);
    for (char *out = decoded; *text; out++) {
        bool escaped = *text == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2;
        *out = (char)(escaped ? strtol(str_slice(ctx, text + 1, 2), NULL, 16) : *text);
        text += escaped ? 3 : 1;
    }
    return decoded;
}

// Where the path starts.
static size_t origin_length(const char *url) {
    const char *authority = str_after(url, "://");
    return (size_t)(authority - url) + strcspn(authority, "/?#");
}

Url url_parse(Context *ctx, const char *text) {
    if (!str_match(text, "http://?*|https://?*")) {
        return (Url){0};
    }
    Url url = {.secure = str_starts_fold(text, "https")};
    const char *rest = text + origin_length(text);
    char *authority = str_copy(ctx, str_after(str_slice(ctx, text, origin_length(text)), "://"));
    char *at = strrchr(authority, '@');
    char *host = at ? at + 1 : authority;
    if (at) {
        *at = '\0';
        url.user = url_decode(ctx, str_slice(ctx, authority, strcspn(authority, ":")));
        url.password = url_decode(ctx, str_or(str_after(authority, ":"), ""));
    }
    char *colon = strchr(str_or(str_after(host, "]"), *host == '[' ? "" : host), ':');
    url.port = url.secure ? HTTPS_PORT : HTTP_PORT;
    if (colon) {
        url.port = version_parse(colon + 1).part[0];
        *colon = '\0';
    }
    url.host = str_or(host, NULL);
    url.path = str_format(ctx, "%s%.*s", *rest == '/' ? "" : "/", (int)strcspn(rest, "#"), rest);
    return url;
}

const char *url_resolve(Context *ctx, const char *base, const char *reference) {
    if (reference[strcspn(reference, ":/?#")] == ':') {
        return reference;
    }
    if (str_starts(reference, "//")) {
        return str_format(ctx, "%.*s:%s", (int)strcspn(base, ":"), base, reference);
    }
    const char *page = str_or(url_parse(ctx, base).path, "/");
    const char *folder = path_parent(ctx, str_format(ctx, "%.*sx", (int)strcspn(page, "?"), page));
    size_t length = strcspn(reference, "?#");
    const char *path = path_resolve(ctx, folder, str_slice(ctx, reference, length));
    bool is_folder = length && reference[length - 1] == '/' && !str_equal(path, "/");
    return str_format(ctx, "%.*s%s%s%s", (int)origin_length(base), base, path, is_folder ? "/" : "",
                      reference + length);
}

const char *url_shown(Context *ctx, const char *url) {
    const char *at = url_parse(ctx, url).user ? strrchr(str_slice(ctx, url, origin_length(url)), '@') : NULL;
    return at ? str_format(ctx, "%.*s://%s%s", (int)strcspn(url, ":"), url, at + 1, url + origin_length(url)) : url;
}
