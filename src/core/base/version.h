// Dotted versions of up to four numbers. A zeroed version is unknown.
#ifndef CORE_BASE_VERSION_H
#define CORE_BASE_VERSION_H

#include "core/base/context.h"
#include "core/base/list.h"

typedef struct {
    int count;
    int part[4];
} Version;
typedef LIST_OF(Version) VersionList;

// Reads the version that `text` starts with. NULL is unknown.
Version version_parse(const char *text);
// Reads the first version anywhere in `text`.
Version version_find(const char *text);
// NULL when unknown.
const char *version_text(Context *ctx, Version version);
// At most the first `count` numbers.
Version version_cut(Version version, int count);
// Compares the numbers that both have, so 9.5 equals 9.5.0.50.
int version_compare(Version a, Version b);
// Both known, and equal as far as both go.
bool version_agrees(Version a, Version b);
// Both known, and unequal.
bool version_conflicts(Version a, Version b);
// `range` is "11.x", "11.0-11.3", ">=9.1,<10", "4.10+" or one version.
bool version_in_range(Version version, const char *range);

// What decides which libraries a CUDA version can share: the major from 11 on, and before that the minor too.
Version cuda_series(Version cuda);
// cudnnGetVersion's number: 8904 is 8.9.4 and 90500 is 9.5.0.
Version version_from_cudnn_number(uint64_t number);
// The CUDA in a wheel's version: 2.5.1+cu124 is 12.4.
Version version_from_build_tag(const char *version);
// CUDA's number: 12040 is 12.4.
Version version_from_cuda_number(uint64_t number);

#endif
