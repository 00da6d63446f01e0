#include "core/os/hash.h"

#include "core/os/win/wide.h"

#include <bcrypt.h>

typedef NTSTATUS(WINAPI *OpenProvider)(BCRYPT_ALG_HANDLE *, LPCWSTR, LPCWSTR, ULONG);
typedef NTSTATUS(WINAPI *CloseProvider)(BCRYPT_ALG_HANDLE, ULONG);
typedef NTSTATUS(WINAPI *CreateHash)(BCRYPT_ALG_HANDLE, BCRYPT_HASH_HANDLE *, PUCHAR, ULONG, PUCHAR, ULONG, ULONG);
typedef NTSTATUS(WINAPI *HashCall)(BCRYPT_HASH_HANDLE, PUCHAR, ULONG, ULONG);
typedef NTSTATUS(WINAPI *DestroyHash)(BCRYPT_HASH_HANDLE);

struct Hash {
    BCRYPT_ALG_HANDLE provider;
    BCRYPT_HASH_HANDLE state;
    HashCall add;
};

static SystemFunction bcrypt(const char *name) {
    return system_function(L"bcrypt.dll", name);
}

static void release(void *resource) {
    Hash *hash = resource;
    ((DestroyHash)bcrypt("BCryptDestroyHash"))(hash->state);
    ((CloseProvider)bcrypt("BCryptCloseAlgorithmProvider"))(hash->provider, 0);
}

Hash *hash_start(Context *ctx) {
    Hash *hash = NEW(ctx, Hash);
    hash->add = (HashCall)bcrypt("BCryptHashData");
    // SHA-256 is part of every Windows, so only a lack of memory makes these fail.
    if (!hash->add ||
        ((OpenProvider)bcrypt("BCryptOpenAlgorithmProvider"))(&hash->provider, BCRYPT_SHA256_ALGORITHM, NULL, 0) < 0 ||
        ((CreateHash)bcrypt("BCryptCreateHash"))(hash->provider, &hash->state, NULL, 0, NULL, 0, 0) < 0) {
        out_of_memory();
    }
    ctx_defer(ctx, release, hash);
    return hash;
}

void hash_add(Hash *hash, Bytes bytes) {
    for (Bytes piece; (piece = bytes_part(bytes, 0, 1U << 30)).size; bytes = bytes_from(bytes, piece.size)) {
        hash->add(hash->state, (PUCHAR)piece.data, (ULONG)piece.size, 0);
    }
}

char *hash_finish(Context *ctx, Hash *hash) {
    unsigned char digest[32] = {0};
    ((HashCall)bcrypt("BCryptFinishHash"))(hash->state, digest, sizeof digest, 0);
    return bytes_hex(ctx, (Bytes){digest, sizeof digest});
}
