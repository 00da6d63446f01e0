#include "releases/archive/file_name.h"

#include <string.h>

static const struct {
    const char *pattern;
    Platform platform;
    const char *meaning;
} words[] = {
    {"windows|windows#|windows##|win|win##", {SYSTEM_WINDOWS, ARCH_UNKNOWN}, N_("for Windows")},
    {"linux|manylinux*", {SYSTEM_LINUX, ARCH_UNKNOWN}, N_("for Linux and WSL2")},
    {"x64|x86_64|x86-64|amd64", {SYSTEM_UNKNOWN, ARCH_X86_64}, N_("for 64-bit Intel and AMD processors")},
    {"arm64|aarch64*|sbsa", {SYSTEM_UNKNOWN, ARCH_ARM64}, N_("for 64-bit ARM processors")},
    {"ppc64le", {SYSTEM_UNKNOWN, ARCH_PPC64LE}, N_("for POWER processors")},
    {"archive", {SYSTEM_UNKNOWN, ARCH_UNKNOWN}, N_("plain files, not an installer")},
    {"py3", {SYSTEM_UNKNOWN, ARCH_UNKNOWN}, N_("a wheel, made for pip")},
};

// Adds what one word of the name claims, and returns its meaning, or NULL. `rest` is the name after it.
static const char *read_word(Context *ctx, const char *word, const char *rest, NameClaims *claims) {
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!str_match(word, words[i].pattern)) {
            continue;
        }
        if (words[i].platform.system) {
            claims->platform.system = words[i].platform.system;
        }
        if (words[i].platform.arch) {
            claims->platform.arch = words[i].platform.arch;
        }
        return _(words[i].meaning);
    }

    Version version = version_find(word);
    bool bare = str_match(word, "#*.#*");
    bool may_be_cudnn = (bare && version.count >= 3) || (str_match(word, "v#*.#*|cudnn#*.#*") && version.count >= 2);
    if (!claims->cudnn.count && may_be_cudnn && version.part[0] < 10) {
        claims->cudnn = version;
        return str_format(ctx, "cuDNN %s", version_text(ctx, version));
    }

    // In cudnn-11.3-windows-x64-v8.2.1.32 the bare number is CUDA's; in cudnn-9.5 it is not.
    bool is_bare_cuda = bare && (version.part[0] >= 10 || str_match(rest, "*v#.#*"));
    if (!claims->cuda.count && (is_bare_cuda || str_match(word, "cuda#*|cu##|cu###"))) {
        int number = version.part[0];
        if (number >= 100) {
            claims->cuda = (Version){2, {number / 10, number % 10}}; // cu124
        } else {
            claims->cuda = version_cut(version, 2);
        }
        return str_format(ctx, _("built for CUDA %s; this is not cuDNN's own version"),
                          version_text(ctx, claims->cuda));
    }
    return NULL;
}

// A dot before a digit is part of a version, except in .7z and a volume's .001.
static const char *without_extensions(Context *ctx, const char *file_name) {
    char *name = str_copy(ctx, file_name);
    char *dot = strrchr(name, '.');
    while (dot && (!is_digit(dot[1]) || str_match(dot, ".7z|.00#"))) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    return name;
}

NameClaims name_claims(Context *ctx, const char *file_name) {
    NameClaims claims = {0};
    const char *name = without_extensions(ctx, file_name);
    while (*name) {
        size_t length = strcspn(name, "-_ ()");
        if (str_match(name, "x86_64*|x86-64*")) {
            length = strlen("x86_64");
        }

        NameField *field = NEW(ctx, NameField);
        field->text = str_slice(ctx, name, length);
        field->meaning = read_word(ctx, field->text, name + length, &claims);
        if (field->meaning) {
            list_add(ctx, &claims.fields, field);
        }
        name += length ? length : 1;
    }
    return claims;
}
