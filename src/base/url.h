// http and https addresses.
#ifndef BASE_URL_H
#define BASE_URL_H

#include "base/context.h"

typedef struct {
    bool secure;
    const char *user, *password; // decoded; NULL when absent
    const char *host;            // NULL when it is no such address
    int port;
    const char *path; // with the query, and without the fragment
} Url;

Url url_parse(Context *ctx, const char *text);
// `reference` as seen from the page at `base`.
const char *url_resolve(Context *ctx, const char *base, const char *reference);
// Without its user and password, for messages.
const char *url_shown(Context *ctx, const char *url);
char *url_decode(Context *ctx, const char *text);

#endif
