#include "releases/download/network.h"

#include "core/os/files.h"
#include "core/os/system.h"
#include "core/os/url.h"

#include <string.h>

#define NVIDIA_DOWNLOADS "https://developer.download.nvidia.com/compute"
#define DEFAULT_INDEX "https://pypi.org/simple"

enum { LARGEST_SETTINGS = 1024 * 1024 };

static StringList pip_files_on_windows(Context *ctx, const char *environment) {
    StringList files = str_list(ctx, path_join(ctx, os_machine_data_folder(ctx), "pip/pip.ini"));
    list_add(ctx, &files, path_join(ctx, os_variable(ctx, "USERPROFILE"), "pip/pip.ini"));
    list_add(ctx, &files, path_join(ctx, os_variable(ctx, "APPDATA"), "pip/pip.ini"));
    list_add(ctx, &files, path_join(ctx, environment, "pip.ini"));
    return files;
}

static StringList pip_files_on_linux(Context *ctx, const char *environment) {
    const char *home = os_variable(ctx, "HOME");
    const char *settings = str_or(os_variable(ctx, "XDG_CONFIG_HOME"), path_join(ctx, home, ".config"));
    StringList files = str_list(ctx, "/etc/xdg/pip/pip.conf");
    list_add(ctx, &files, "/etc/pip.conf");
    list_add(ctx, &files, path_join(ctx, home, ".pip/pip.conf"));
    list_add(ctx, &files, path_join(ctx, settings, "pip/pip.conf"));
    list_add(ctx, &files, path_join(ctx, environment, "pip.conf"));
    return files;
}

// In pip's order: a later file wins.
static StringList pip_files(Context *ctx, const char *environment) {
    const char *named = os_variable(ctx, "PIP_CONFIG_FILE");
    if (str_match(named, "/dev/null|nul")) {
        return (StringList){0};
    }

    StringList files;
    if (os_platform().system == SYSTEM_WINDOWS) {
        files = pip_files_on_windows(ctx, environment);
    } else {
        files = pip_files_on_linux(ctx, environment);
    }
    if (named) {
        list_add(ctx, &files, path_resolve(ctx, os_current_folder(ctx), named));
    }
    return files;
}

// An indented line goes on with the value above it.
static const char *ini_value(Context *ctx, const char *text, const char *section, const char *key) {
    const char *value = NULL;
    bool in_section = false;
    size_t key_indent = SIZE_MAX;
    EACH (const char, raw, str_split(ctx, text, "\r\n")) {
        const char *line = str_trim(ctx, raw);
        size_t length = strcspn(line, "=:");
        if (!*line || strchr("#;", *line)) {
            continue;
        }
        if (strspn(raw, " \t") > key_indent) {
            value = str_format(ctx, "%s %s", value, line);
            continue;
        }
        key_indent = SIZE_MAX;
        if (*line == '[') {
            in_section = str_equal_fold(str_trim(ctx, str_slice(ctx, line + 1, strcspn(line + 1, "]"))), section);
        } else if (in_section && line[length] &&
                   str_equal_fold(str_replace(ctx, str_trim(ctx, str_slice(ctx, line, length)), "_", "-"), key)) {
            value = line + length + 1;
            key_indent = strspn(raw, " \t");
        }
    }
    return value;
}

static const char *pip_setting(Context *ctx, StringList texts, const char *key, const char *variable) {
    const char *value = NULL;
    EACH (const char, section, str_split(ctx, "global install", " ")) {
        EACH (const char, text, texts) {
            value = str_or(ini_value(ctx, text, section, key), value);
        }
    }
    return str_or(str_trim(ctx, str_or(os_variable(ctx, variable), value)), NULL);
}

static const char *without_last_slash(Context *ctx, const char *url) {
    return str_slice(ctx, url, strlen(url) - str_match(url, "*/"));
}

Network *network_new(Context *ctx, const char *home, const char *environment) {
    StringList texts = {0};
    EACH (const char, file, pip_files(ctx, environment)) {
        list_add(ctx, &texts, read_text(ctx, file, LARGEST_SETTINGS));
    }

    const char *mirror = str_trim(ctx, os_variable(ctx, "CUDNNCTL_MIRROR"));
    const char *index = pip_setting(ctx, texts, "index-url", "PIP_INDEX_URL");

    Network *network = NEW(ctx, Network);
    *network = (Network){
        .ctx = ctx,
        .cache = path_join(ctx, home, "cache"),
        .nvidia = without_last_slash(ctx, str_or(mirror, NVIDIA_DOWNLOADS)),
        .has_mirror = mirror != NULL,
        .has_own_index = index != NULL,
        .proxy = pip_setting(ctx, texts, "proxy", "PIP_PROXY"),
        .certificates = str_or(os_variable(ctx, "CURL_CA_BUNDLE"),
                               str_or(os_variable(ctx, "SSL_CERT_FILE"), pip_setting(ctx, texts, "cert", "PIP_CERT")))};

    const char *more = pip_setting(ctx, texts, "extra-index-url", "PIP_EXTRA_INDEX_URL");
    EACH (const char, url,
          str_split(ctx, str_format(ctx, "%s %s", str_or(index, DEFAULT_INDEX), str_or(more, "")), " \t\n\"")) {
        list_add(ctx, &network->indexes, without_last_slash(ctx, url));
    }
    return network;
}

static const char *either_case(Context *ctx, const char *name) {
    return str_or(os_variable(ctx, str_lower(ctx, name)), os_variable(ctx, name));
}

const char *network_proxy(const Network *network, const char *url) {
    Context *ctx = network->ctx;
    Url address = url_parse(ctx, url);
    EACH (const char, name, str_split(ctx, either_case(ctx, "NO_PROXY"), ", ")) {
        name += strspn(name, "*.");
        if (!*name || str_match(address.host, str_format(ctx, "%s|*.%s", name, name))) {
            return "";
        }
    }

    const char *proxy = str_or(either_case(ctx, address.secure ? "HTTPS_PROXY" : "HTTP_PROXY"),
                               str_or(either_case(ctx, "ALL_PROXY"), network->proxy));
    if (proxy && !str_after(proxy, "://")) {
        return str_format(ctx, "http://%s", proxy);
    }
    return proxy;
}
