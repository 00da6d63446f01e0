// cudnnctl.lock. It may come from anyone's repository, so it holds no addresses, and no path that leaves its folder.
#ifndef PROJECT_LOCK_H
#define PROJECT_LOCK_H

#include "core/base/json.h"
#include "core/base/list.h"
#include "core/base/platform.h"
#include "core/base/version.h"

#define LOCK_NAME "cudnnctl.lock"

typedef struct {
    const char *folder;
    Version cudnn, variant; // and the CUDA that it is built for
    Version cuda;           // only the major when the project leaves CUDA to the computer
    const char *vendor;     // the project's folder of archives, or NULL
    List files;             // Offer, without addresses; for one platform, the first that can be had counts
    json_t *seen;
} Lock;

Lock *lock_read(Context *ctx, const char *folder);
const char *lock_text(Context *ctx, const Lock *lock);
// Those of cuDNN, or those of CUDA.
List lock_files(Context *ctx, const Lock *lock, Platform platform, bool of_cuda);
// As a pin would have them.
List lock_words(Context *ctx, const Lock *lock);
// The nearest folder at or above `start` that has a lock file or, with `or_pin`, a pin. Or NULL.
const char *project_folder(Context *ctx, const char *start, bool or_pin);

// Where a new pin or lock goes: the project that the current folder is in, else that folder. The home folder is no
// project, though a pin there counts for everything below it.
const char *own_project_folder(Context *ctx);

#endif
