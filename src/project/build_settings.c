#include "project/build_settings.h"

#include "core/base/path.h"

StringList build_include_folders(Context *ctx, const BuildSettings *settings) {
    StringList folders = str_list(ctx, settings->include_folder);
    path_add_once(ctx, &folders, path_join(ctx, settings->cuda_root, "include"));
    path_add_once(ctx, &folders, path_join(ctx, settings->onnxruntime, "include"));
    return folders;
}

StringList build_runtime_folders(Context *ctx, const BuildSettings *settings) {
    StringList folders = str_list(ctx, settings->runtime_folder);
    path_add_once(ctx, &folders, settings->cuda_runtime_folder);
    path_add_once(ctx, &folders, path_join(ctx, settings->onnxruntime, "lib"));
    return folders;
}

// In both, the escape character itself has to come first in `special`.
static const char *backslash_escaped(Context *ctx, const char *text, const char *special) {
    for (; *special; special++) {
        text = str_replace(ctx, text, str_slice(ctx, special, 1), str_format(ctx, "\\%c", *special));
    }
    return text;
}

static const char *percent_escaped(Context *ctx, const char *text, const char *special) {
    for (; *special; special++) {
        text = str_replace(ctx, text, str_slice(ctx, special, 1), str_format(ctx, "%%%02X", (unsigned)*special));
    }
    return text;
}

static const char *with_slashes(Context *ctx, const char *path) {
    if (path_is_windows(path)) {
        return str_replace(ctx, path, "\\", "/");
    }
    return path;
}

static const char *for_cmake(Context *ctx, const char *path) {
    return backslash_escaped(ctx, with_slashes(ctx, path), "\\\"$;");
}

static const char *cmake_target(Context *ctx, const char *name, const char *library, const char *includes,
                                const char *more) {
    return str_format(ctx,
                      "if(PROJECT_NAME AND NOT TARGET %s)\n  add_library(%s UNKNOWN IMPORTED)\n  "
                      "set_target_properties(%s PROPERTIES\n    IMPORTED_LOCATION \"%s\"\n"
                      "    INTERFACE_INCLUDE_DIRECTORIES \"%s\"%s)\nendif()",
                      name, name, name, for_cmake(ctx, library), includes, more);
}

const char *cmake_settings(Context *ctx, const BuildSettings *settings) {
    const char *root = path_parent(ctx, settings->include_folder);
    // OpenCV's finder reads the first three, and PyTorch's the others too.
    const char *const variables[][3] = {
        {"CUDNN_INCLUDE_DIR", settings->include_folder, "PATH"},
        {"CUDNN_LIBRARY", settings->library, "FILEPATH"},
        {"CUDNN_VERSION", version_text(ctx, version_cut(settings->version, 3)), "STRING"},
        {"CUDNN_ROOT", root, "PATH"},
        {"CUDNN_INCLUDE_PATH", settings->include_folder, "PATH"},
        {"CUDNN_LIBRARY_PATH", settings->library, "FILEPATH"},
        {"CUDNN_RUNTIME_DIR", settings->runtime_folder, "PATH"},
    };

    StringList lines = str_list(ctx, str_format(ctx,
                                                "# cuDNN %s. Use this with `cmake -C FILE` or include(), or save it as "
                                                "cudnn-config.cmake for find_package(cudnn).",
                                                version_text(ctx, settings->version)));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        list_add(ctx, &lines,
                 str_format(ctx, "set(%s \"%s\" CACHE %s \"Set by cudnnctl\" FORCE)", variables[i][0],
                            for_cmake(ctx, variables[i][1]), variables[i][2]));
    }

    StringList includes = str_list(ctx, for_cmake(ctx, settings->include_folder));
    if (settings->cuda_root) {
        str_add_once(ctx, &includes, for_cmake(ctx, path_join(ctx, settings->cuda_root, "include")));
    }
    // cuDNN opens its parts itself, and a RUNPATH would not count for that.
    const char *linking =
        settings->system == SYSTEM_LINUX ? "\n    INTERFACE_LINK_OPTIONS \"LINKER:--disable-new-dtags\"" : "";
    list_add(ctx, &lines, cmake_target(ctx, "cudnn::cudnn", settings->library, str_join(ctx, includes, ";"), linking));

    if (settings->onnxruntime) {
        const char *library =
            path_join(ctx, settings->onnxruntime,
                      settings->system == SYSTEM_WINDOWS ? "lib/onnxruntime.lib" : "lib/libonnxruntime.so");
        list_add(ctx, &lines,
                 cmake_target(ctx, "onnxruntime::onnxruntime", library,
                              for_cmake(ctx, path_join(ctx, settings->onnxruntime, "include")), ""));
    }
    return str_format(ctx, "%s\n", str_join(ctx, lines, "\n"));
}

static void add_pkg_config_flags(Context *ctx, StringList *flags, const char *prefix, StringList folders) {
    EACH (const char, folder, folders) {
        list_add(ctx, flags,
                 str_format(ctx, "%s%s", prefix, backslash_escaped(ctx, with_slashes(ctx, folder), "\\ \"'#&;()<>|{")));
    }
}

static StringList linker_folders(Context *ctx, const BuildSettings *settings) {
    StringList folders = str_list(ctx, path_parent(ctx, settings->library));
    list_add(ctx, &folders, path_join(ctx, settings->onnxruntime, "lib"));
    return folders;
}

const char *pkg_config_settings(Context *ctx, const BuildSettings *settings) {
    StringList compiling = {0};
    add_pkg_config_flags(ctx, &compiling, "-I", build_include_folders(ctx, settings));

    StringList linking = {0};
    if (settings->system == SYSTEM_LINUX) {
        list_add(ctx, &linking, "-Wl,--disable-new-dtags");
        // pkgconf drops the escapes from a -Wl option, and a comma would split one.
        add_pkg_config_flags(ctx, &linking, "--for-linker=--rpath=", build_runtime_folders(ctx, settings));
    }
    add_pkg_config_flags(ctx, &linking, "-L", linker_folders(ctx, settings));
    return str_format(ctx,
                      "# Save this as cudnn.pc, in a folder on PKG_CONFIG_PATH.\nName: cudnn\nDescription: NVIDIA "
                      "cuDNN\nVersion: %s\nCflags: %s\nLibs: %s -lcudnn%s\n",
                      version_text(ctx, settings->version), str_join(ctx, compiling, " "), str_join(ctx, linking, " "),
                      settings->onnxruntime ? " -lonnxruntime" : "");
}

// MSBuild's own escapes cover XML's special characters as well.
static const char *for_msbuild(Context *ctx, StringList folders) {
    StringList pieces = {0};
    EACH (const char, folder, folders) {
        list_add(ctx, &pieces, percent_escaped(ctx, folder, "%$@';?*&<>\""));
    }
    return str_join(ctx, pieces, ";");
}

const char *msbuild_settings(Context *ctx, const BuildSettings *settings) {
    return str_format(
        ctx,
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
        "<!-- cuDNN %s. Save this as cudnn.props, and add it in Visual Studio's Property Manager. -->\n"
        "<Project ToolsVersion=\"4.0\" xmlns=\"http://schemas.microsoft.com/developer/msbuild/2003\">\n"
        "  <PropertyGroup>\n    <LocalDebuggerEnvironment>PATH=%s;%%PATH%%</LocalDebuggerEnvironment>\n  "
        "</PropertyGroup>\n"
        "  <ItemDefinitionGroup>\n    <ClCompile>\n"
        "      <AdditionalIncludeDirectories>%s;%%(AdditionalIncludeDirectories)</AdditionalIncludeDirectories>\n    "
        "</ClCompile>\n    <Link>\n"
        "      <AdditionalLibraryDirectories>%s;%%(AdditionalLibraryDirectories)</AdditionalLibraryDirectories>\n"
        "      <AdditionalDependencies>cudnn.lib;%s%%(AdditionalDependencies)</AdditionalDependencies>\n    </Link>\n  "
        "</ItemDefinitionGroup>\n</Project>\n",
        version_text(ctx, settings->version), for_msbuild(ctx, build_runtime_folders(ctx, settings)),
        for_msbuild(ctx, build_include_folders(ctx, settings)), for_msbuild(ctx, linker_folders(ctx, settings)),
        settings->onnxruntime ? "onnxruntime.lib;" : "");
}
