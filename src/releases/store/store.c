#include "releases/store/store.h"

#include "releases/store/manifest.h"

#include <string.h>

static int by_version(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    if (first->build.is_cuda != second->build.is_cuda) {
        return first->build.is_cuda - second->build.is_cuda;
    }
    int order = version_compare(first->build.cudnn, second->build.cudnn);
    if (!order) {
        order = version_compare(first->build.cuda, second->build.cuda);
    }
    if (!order) {
        order = (first->time > second->time) - (first->time < second->time);
    }
    return order;
}

ReleaseList store_releases(Context *ctx, const char *store) {
    StringList names = {0};
    ReleaseList releases = {0};
    os_list(ctx, store, &names);
    EACH (const char, name, names) {
        if (str_match(name, "cudnn-#*|cuda-#*") && !str_after(name, ".cudnnctl-")) {
            list_add(ctx, &releases, manifest_read(ctx, path_join(ctx, store, name)));
        }
    }
    list_sort(releases, by_version);
    return releases;
}

const char *pin_word(Context *ctx, Version cudnn, Version cuda) {
    if (!cudnn.count) {
        return str_format(ctx, "cuda@%s", version_text(ctx, cuda));
    }
    if (!cuda.count) {
        return version_text(ctx, cudnn);
    }
    return str_format(ctx, "%s+cuda%s", version_text(ctx, cudnn), version_text(ctx, cuda));
}

Version wanted_version(Context *ctx, const char *wanted, bool *is_cuda) {
    *is_cuda = str_match(wanted, "cuda@*|cuda#*|cuda=*");
    if (!str_match(wanted, "#*|v#*|cuda@#*|cuda#*|cuda=#*|cuda==#*|cudnn@#*|cudnn=#*|cudnn==#*")) {
        return (Version){0};
    }

    const char *number = strpbrk(wanted, "0123456789");
    Version version = version_parse(number);
    if (!version.count) {
        return version;
    }

    const char *rest = str_after(number, version_text(ctx, version));
    bool names_its_cuda = !*is_cuda && str_match(rest, "+cuda##|+cuda##.#|+cuda#.#");
    if (str_equal(rest, "") || str_match(rest, ".x") || names_its_cuda) {
        return version;
    }
    return (Version){0};
}

ReleaseList store_matching(Context *ctx, const char *store, const char *wanted, Version cuda) {
    bool is_cuda;
    Version version = wanted_version(ctx, wanted, &is_cuda);
    const char *suffix = strchr(wanted, '+');
    if (suffix) {
        cuda = version_find(suffix);
    }

    ReleaseList matching = {0};
    EACH (const Release, release, store_releases(ctx, store)) {
        bool has_version = release->build.is_cuda == is_cuda && version_agrees(release_version(release), version);
        bool suits_cuda = is_cuda || !cuda.count || version_agrees(release->build.cuda, cuda);
        if (str_equal_fold(release->id, wanted) || (has_version && suits_cuda)) {
            list_add(ctx, &matching, release);
        }
    }
    return matching;
}
