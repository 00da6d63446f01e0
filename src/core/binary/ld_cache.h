// glibc's /etc/ld.so.cache.
#ifndef CORE_BINARY_LD_CACHE_H
#define CORE_BINARY_LD_CACHE_H

#include "core/binary/binary.h"

// The paths of the entries for `arch` whose names match `pattern`, in the cache's order.
StringList ld_cache_find(Context *ctx, Bytes cache, const char *pattern, Arch arch);

#endif
