#include "releases/store/store.h"

#include "releases/store/manifest.h"

#include <string.h>

static int by_version(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    int order = first->build.is_cuda != second->build.is_cuda
                    ? first->build.is_cuda - second->build.is_cuda
                    : version_compare(first->build.cudnn, second->build.cudnn);
    if (!order) {
        order = version_compare(first->build.cuda, second->build.cuda);
    }
    return order ? order : (first->time > second->time) - (first->time < second->time);
}

List store_releases(Context *ctx, const char *store) {
    List names = {0};
    List releases = {0};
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
    const char *number = str_match(wanted, "#*|v#*|cuda@#*|cuda#*|cuda=#*|cuda==#*|cudnn@#*|cudnn=#*|cudnn==#*")
                             ? strpbrk(wanted, "0123456789")
                             : NULL;
    Version version = version_parse(number);
    const char *rest = version.count ? str_after(number, version_text(ctx, version)) : NULL;
    return str_equal(rest, "") || str_match(rest, ".x") || (!*is_cuda && str_match(rest, "+cuda##|+cuda##.#|+cuda#.#"))
               ? version
               : (Version){0};
}

List store_matching(Context *ctx, const char *store, const char *wanted, Version cuda) {
    bool is_cuda;
    Version version = wanted_version(ctx, wanted, &is_cuda);
    cuda = strchr(wanted, '+') ? version_find(strchr(wanted, '+')) : cuda;
    List matching = {0};
    EACH (const Release, release, store_releases(ctx, store)) {
        if (str_equal_fold(release->id, wanted) ||
            (release->build.is_cuda == is_cuda && version_agrees(release_version(release), version) &&
             (!cuda.count || is_cuda || version_agrees(release->build.cuda, cuda)))) {
            list_add(ctx, &matching, release);
        }
    }
    return matching;
}
