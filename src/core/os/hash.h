// SHA-256 from the system's library.
#ifndef CORE_OS_HASH_H
#define CORE_OS_HASH_H

#include "core/base/bytes.h"

typedef struct Hash Hash;

Hash *hash_start(Context *ctx);
void hash_add(Hash *hash, Bytes bytes);
// Lower-case hex.
char *hash_finish(Context *ctx, Hash *hash);

#endif
