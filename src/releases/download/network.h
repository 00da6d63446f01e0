// Where downloads come from, and where they are kept.
#ifndef RELEASES_DOWNLOAD_NETWORK_H
#define RELEASES_DOWNLOAD_NETWORK_H

#include "core/base/list.h"
#include "releases/download/fetch.h"

typedef struct {
    const char *asked_url, *url, *text;
} Page;
typedef LIST_OF(Page) PageList;

typedef struct {
    Context *ctx;
    const char *cache;
    const char *nvidia; // the address above cudnn/redist and cuda/redist
    StringList indexes; // of Python packages
    bool has_mirror, has_own_index;
    const char *proxy, *certificates; // pip's, when the variables name none
    bool offline;
    bool read_only; // a dry run keeps nothing
    PageList pages; // those already fetched
} Network;

// `environment` is a Python environment whose pip settings count, or NULL.
Network *network_new(Context *ctx, const char *home, const char *environment);
// NULL for the system's choice, and "" for none.
const char *network_proxy(const Network *network, const char *url);

#endif
