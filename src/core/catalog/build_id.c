#include "core/catalog/build_id.h"

#include "core/base/str.h"

Version build_version(BuildId build) {
    return build.is_cuda ? build.cuda : build.cudnn;
}

const char *build_product(BuildId build) {
    return build.is_cuda ? "cuda" : "cudnn";
}

const char *build_label(Context *ctx, BuildId build) {
    const char *cudnn = version_text(ctx, build.cudnn);
    const char *cuda = version_text(ctx, build.cuda);
    if (build.is_cuda) {
        return str_format(ctx, "CUDA %s", cuda);
    }
    if (!cuda) {
        return str_format(ctx, "cuDNN %s", cudnn);
    }
    return str_format(ctx, _("cuDNN %s for CUDA %s"), cudnn, cuda);
}
