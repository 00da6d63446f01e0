#include "core/base/version.h"

#include "core/base/str.h"

#include <string.h>

enum { LARGEST_PART = 99999999 };

Version version_parse(const char *text) {
    Version version = {0};
    while (text && is_digit(*text) && version.count < 4) {
        int *part = &version.part[version.count++];
        for (; is_digit(*text); text++) {
            if (*part > LARGEST_PART) {
                return (Version){0};
            }
            *part = *part * 10 + (*text - '0');
        }
        if (*text++ != '.') {
            break;
        }
    }
    return version;
}

Version version_find(const char *text) {
    return version_parse(text ? strpbrk(text, "0123456789") : NULL);
}

const char *version_text(Context *ctx, Version version) {
    const char *text = NULL;
    for (int i = 0; i < version.count; i++) {
        text = str_format(ctx, "%s%s%d", str_or(text, ""), i ? "." : "", version.part[i]);
    }
    return text;
}

Version version_cut(Version version, int count) {
    while (version.count > count) {
        version.part[--version.count] = 0;
    }
    return version;
}

int version_compare(Version a, Version b) {
    for (int i = 0; i < a.count && i < b.count; i++) {
        if (a.part[i] != b.part[i]) {
            return a.part[i] < b.part[i] ? -1 : 1;
        }
    }
    return 0;
}

bool version_agrees(Version a, Version b) {
    return a.count && b.count && version_compare(a, b) == 0;
}

bool version_conflicts(Version a, Version b) {
    return version_compare(a, b) != 0;
}

static bool meets_bound(Version version, const char *bound) {
    int order = version_compare(version, version_find(bound));
    const char *end = bound + strspn(bound, "0123456789.x");
    if (*bound == '<') {
        return order < 0;
    }
    if (*bound == '>' || *end == '+') {
        return order >= 0;
    }
    if (*end == '-') {
        return order >= 0 && version_compare(version, version_parse(end + 1)) <= 0;
    }
    return is_digit(*bound) && order == 0;
}

bool version_in_range(Version version, const char *range) {
    for (const char *bound = range; bound; bound = str_after(bound, ",")) {
        if (!meets_bound(version, bound)) {
            return false;
        }
    }
    return version.count && range;
}

Version cuda_series(Version cuda) {
    return version_cut(cuda, cuda.part[0] < 11 ? 2 : 1);
}

Version version_from_cudnn_number(uint64_t number) {
    if (number < 1000 || number > 999999) {
        return (Version){0};
    }
    int value = (int)number;
    int major_unit = value >= 90000 ? 10000 : 1000;
    return (Version){3, {value / major_unit, value % major_unit / 100, value % 100}};
}

Version version_from_build_tag(const char *version) {
    int number = version_parse(str_after(version, "+cu")).part[0];
    return number ? (Version){2, {number / 10, number % 10}} : (Version){0};
}

Version version_from_cuda_number(uint64_t number) {
    if (number < 1000 || number > 99999) {
        return (Version){0};
    }
    return (Version){2, {(int)number / 1000, (int)number % 1000 / 10}};
}
