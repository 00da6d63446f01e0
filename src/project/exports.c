#include "project/exports.h"

#include "core/base/path.h"
#include "core/catalog/libraries.h"
#include "core/os/files.h"
#include "core/os/url.h"
#include "releases/download/cuda_offers.h"
#include "releases/download/offer.h"

#include <string.h>

#define HEADING "# Written from cudnnctl.lock by `cudnnctl lock --export %s`.\n"

enum { LARGEST_EXPORT = 64 * 1024 };

bool is_export(Context *ctx, const char *path) {
    return str_starts(read_text(ctx, path, LARGEST_EXPORT), str_slice(ctx, HEADING, strcspn(HEADING, "`")));
}

static const Platform linux_x64 = {SYSTEM_LINUX, ARCH_X86_64};

static const char *conda_text(Context *ctx, const Lock *lock) {
    Version cuda = version_cut(lock->cuda, 2);
    const char *libraries = cuda.part[0] >= 12 ? "cuda-libraries" : "cudatoolkit";
    return str_format(ctx,
                      HEADING "channels:\n  - conda-forge\ndependencies:\n  - cudnn=%s\n  - cuda-version=%s\n  - %s\n",
                      "conda", version_text(ctx, lock->cudnn), version_text(ctx, cuda), libraries);
}

static const char *pip_text(Context *ctx, const Lock *lock) {
    List lines = list_of(ctx, str_format(ctx, "nvidia-cudnn-cu%d==%s%s", lock->variant.part[0],
                                         version_text(ctx, lock->cudnn), lock->cudnn.count < 4 ? ".*" : ""));
    const Row *release = table_find(ctx, "cuda_versions.tsv", "release", version_text(ctx, lock->cuda));
    EACH (const Row, row, table_rows(ctx, "cuda_components.tsv")) {
        const char *version = str_equal(cell(row, "set"), "run") ? cell(release, cell(row, "wheel")) : NULL;
        EACH (const Offer, file, version ? lock->files : (List){0}) {
            if (str_equal(file->component, cell(row, "archive"))) {
                str_add_once(ctx, &lines,
                             str_format(ctx, "%s==%s.*", wheel_project(ctx, cell(row, "wheel"), lock->cuda), version));
            }
        }
    }
    return str_format(ctx, HEADING "%s\n", "pip", str_join(ctx, lines, "\n"));
}

// NVIDIA's images are tagged with whole releases.
static const char *image_release(Context *ctx, Version cuda) {
    const char *release = NULL;
    EACH (const char, label, cuda_labels(ctx, NULL)) {
        release = version_agrees(version_parse(label), cuda) ? label : release;
    }
    return str_or(release,
                  version_text(ctx, (Version){cuda.part[0] < 11 ? 2 : 3, {cuda.part[0], cuda.part[1], cuda.part[2]}}));
}

static const char *docker_text(const Network *network, const Lock *lock) {
    Context *ctx = network->ctx;
    const Offer *archive = NULL;
    const char *url = NULL;
    EACH (const Offer, file, lock_files(ctx, lock, linux_x64, false)) {
        archive = !archive && str_match(file->name, "*.tar.xz|*.tgz|*.tar.gz") ? file : archive;
    }
    if (!archive) {
        fail(ctx, ERR_NOT_AVAILABLE, _("use --export pip, and install that in your image"),
             _("the lock has no tar archive of cuDNN for Linux"));
        return NULL;
    }
    EACH (const Offer, known, known_cudnn_offers(network, FROM_NVIDIA, linux_x64)) {
        url = str_equal(known->sha256, archive->sha256) && known->url ? url_shown(ctx, known->url) : url;
    }
    const char *release = image_release(ctx, lock->cuda);
    const char *system = version_in_range(version_parse(release), ">=11.7") ? "22.04" : "20.04";
    return str_format(
        ctx,
        HEADING "FROM nvidia/cuda:%s-runtime-ubuntu%s\n"
                "%s %s /tmp/cudnn.archive\n"
                "RUN apt-get update && apt-get install -y --no-install-recommends xz-utils \\\n"
                " && echo \"%s  /tmp/cudnn.archive\" | sha256sum -c \\\n"
                " && mkdir /opt/cudnn && tar -xf /tmp/cudnn.archive -C /opt/cudnn --strip-components=1 \\\n"
                " && ls -d /opt/cudnn/lib* > /etc/ld.so.conf.d/00-cudnn.conf && ldconfig \\\n"
                " && rm -rf /tmp/cudnn.archive /var/lib/apt/lists/*\n"
                "ENV CUDNN_PATH=/opt/cudnn\n",
        "docker", release, lock->cuda.part[0] < 11 ? "18.04" : system, url ? "ADD" : "COPY",
        url ? url : str_format(ctx, "%s/%s", path_is_plain(ctx, lock->vendor) ? lock->vendor : ".", archive->name),
        archive->sha256);
}

bool lock_export(const Network *network, const Lock *lock, const char *kind, Export *export) {
    Context *ctx = network->ctx;
    if (str_match(kind, "conda")) {
        *export = (Export){"environment.yml", conda_text(ctx, lock)};
    } else if (str_match(kind, "docker")) {
        *export = (Export){"Dockerfile", docker_text(network, lock)};
    } else if (!str_match(kind, "pip")) {
        return fail(ctx, ERR_USAGE, _("export to conda, pip or docker"), _("there is no export \"%s\""), kind);
    } else if (lock->variant.part[0] < 11 || version_in_range(lock->cudnn, "<8.5")) {
        return fail(ctx, ERR_NOT_AVAILABLE, _("use --export conda"), _("NVIDIA has no wheels of cuDNN %s"),
                    version_text(ctx, lock->cudnn));
    } else {
        *export = (Export){"requirements.txt", pip_text(ctx, lock)};
    }
    return export->text != NULL;
}
