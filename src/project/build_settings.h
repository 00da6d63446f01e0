// What build systems need to know about one cuDNN.
#ifndef PROJECT_BUILD_SETTINGS_H
#define PROJECT_BUILD_SETTINGS_H

#include "core/base/list.h"
#include "core/base/platform.h"
#include "core/base/version.h"

typedef struct {
    System system;
    Version version, variant;
    const char *include_folder;
    const char *library; // cudnn.lib or libcudnn.so
    const char *runtime_folder;
    const char *cuda_root; // cudnn.h includes CUDA's headers; NULL when there are none
    const char *cuda_runtime_folder;
    const char *onnxruntime; // an unpacked release, or NULL
} BuildSettings;

// For include(), cmake -C, or as cudnn-config.cmake.
const char *cmake_settings(Context *ctx, const BuildSettings *settings);
const char *pkg_config_settings(Context *ctx, const BuildSettings *settings);
// A property sheet.
const char *msbuild_settings(Context *ctx, const BuildSettings *settings);
// The folders of cuDNN, CUDA and ONNX Runtime, as far as they are known.
StringList build_include_folders(Context *ctx, const BuildSettings *settings);
StringList build_runtime_folders(Context *ctx, const BuildSettings *settings);

#endif
