#include "core/os/hash.h"

// These calls use the same assembly as EVP, without its start-up cost and its 3 MB in a static link.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

struct Hash {
    SHA256_CTX state;
};

Hash *hash_start(Context *ctx) {
    Hash *hash = NEW(ctx, Hash);
    SHA256_Init(&hash->state);
    return hash;
}

void hash_add(Hash *hash, Bytes bytes) {
    SHA256_Update(&hash->state, bytes.data, bytes.size);
}

char *hash_finish(Context *ctx, Hash *hash) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &hash->state);
    return bytes_hex(ctx, (Bytes){digest, sizeof digest});
}
