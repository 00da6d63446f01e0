// WinHTTP is not a KnownDLL, so it is opened from the system folder instead of being imported.
#include "os/http.h"

#include "base/url.h"
#include "base/version.h"
#include "os/win/wide.h"

#include <string.h>
#include <winhttp.h>

enum { PIECE = 256 * 1024, LONGEST_HEADER = 8192 };

typedef struct {
    HINTERNET(WINAPI *open)(LPCWSTR, DWORD, LPCWSTR, LPCWSTR, DWORD);
    HINTERNET(WINAPI *connect)(HINTERNET, LPCWSTR, INTERNET_PORT, DWORD);
    HINTERNET(WINAPI *open_request)(HINTERNET, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, DWORD);
    BOOL(WINAPI *set_timeouts)(HINTERNET, int, int, int, int);
    BOOL(WINAPI *set_option)(HINTERNET, DWORD, LPVOID, DWORD);
    BOOL(WINAPI *set_credentials)(HINTERNET, DWORD, DWORD, LPCWSTR, LPCWSTR, LPVOID);
    BOOL(WINAPI *send)(HINTERNET, LPCWSTR, DWORD, LPVOID, DWORD, DWORD, DWORD_PTR);
    BOOL(WINAPI *receive)(HINTERNET, LPVOID);
    BOOL(WINAPI *query)(HINTERNET, DWORD, LPCWSTR, LPVOID, LPDWORD, LPDWORD);
    BOOL(WINAPI *available)(HINTERNET, LPDWORD);
    BOOL(WINAPI *read)(HINTERNET, LPVOID, DWORD, LPDWORD);
    BOOL(WINAPI *close)(HINTERNET);
} WinHttp;

static bool open_winhttp(WinHttp *http) {
    static const char *const names[] = {"WinHttpOpen",         "WinHttpConnect",
                                        "WinHttpOpenRequest",  "WinHttpSetTimeouts",
                                        "WinHttpSetOption",    "WinHttpSetCredentials",
                                        "WinHttpSendRequest",  "WinHttpReceiveResponse",
                                        "WinHttpQueryHeaders", "WinHttpQueryDataAvailable",
                                        "WinHttpReadData",     "WinHttpCloseHandle"};
    SystemFunction functions[COUNT_OF(names)];
    _Static_assert(sizeof functions == sizeof *http, "one name for each member");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        functions[i] = system_function(L"winhttp.dll", names[i]);
        if (!functions[i]) {
            return false;
        }
    }
    memcpy(http, functions, sizeof *http);
    return true;
}

static HINTERNET open_session(Context *ctx, const WinHttp *http, const char *proxy) {
    const wchar_t *agent = widen(ctx, "cudnnctl/" CUDNNCTL_VERSION);
    if (proxy && *proxy) {
        Url address = url_parse(ctx, proxy);
        return http->open(agent, WINHTTP_ACCESS_TYPE_NAMED_PROXY,
                          widen(ctx, str_format(ctx, "%s:%d", address.host, address.port)), NULL, 0);
    }
    // The first follows the user's settings and scripts, from Windows 8.1 on.
    HINTERNET session =
        http->open(agent, proxy ? WINHTTP_ACCESS_TYPE_NO_PROXY : WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, NULL, NULL, 0);
    return session ? session : http->open(agent, WINHTTP_ACCESS_TYPE_DEFAULT_PROXY, NULL, NULL, 0);
}

static void log_in(Context *ctx, const WinHttp *http, HINTERNET handle, DWORD target, Url url) {
    if (url.user) {
        http->set_credentials(handle, target, WINHTTP_AUTH_SCHEME_BASIC, widen(ctx, url.user),
                              widen(ctx, str_or(url.password, "")), NULL);
    }
}

static const char *header(Context *ctx, const WinHttp *http, HINTERNET handle, DWORD which) {
    wchar_t value[LONGEST_HEADER];
    DWORD size = sizeof value;
    return http->query(handle, which, NULL, value, &size, NULL) ? narrow(ctx, value) : NULL;
}

static HttpOutcome last_failure(Context *ctx, const char **problem) {
    DWORD error = GetLastError();
    *problem =
        str_format(ctx, "%s (Windows error %lu)",
                   error == ERROR_WINHTTP_TIMEOUT ? "the server does not answer" : "the connection failed", error);
    switch (error) {
    case ERROR_WINHTTP_SECURE_FAILURE:
    case ERROR_WINHTTP_SECURE_INVALID_CA:
    case ERROR_WINHTTP_SECURE_INVALID_CERT:
    case ERROR_WINHTTP_SECURE_CERT_CN_INVALID:
    case ERROR_WINHTTP_SECURE_CERT_DATE_INVALID:
    case ERROR_WINHTTP_SECURE_CHANNEL_ERROR:
        return HTTP_UNTRUSTED;
    case ERROR_WINHTTP_NAME_NOT_RESOLVED:
    case ERROR_WINHTTP_CANNOT_CONNECT:
        return HTTP_UNREACHABLE;
    default:
        return HTTP_BROKEN;
    }
}

static HttpOutcome exchange(Context *ctx, const WinHttp *http, HINTERNET handle, const HttpRequest *request,
                            HttpReply *reply, const char **problem) {
    int limit = request->patience * 1000;
    http->set_timeouts(handle, limit, limit, limit, limit);
    http->set_option(handle, WINHTTP_OPTION_RECEIVE_RESPONSE_TIMEOUT, &limit, sizeof limit);
    http->set_option(handle, WINHTTP_OPTION_DISABLE_FEATURE, &(DWORD){WINHTTP_DISABLE_REDIRECTS}, sizeof(DWORD));
    log_in(ctx, http, handle, WINHTTP_AUTH_TARGET_SERVER, url_parse(ctx, request->url));
    log_in(ctx, http, handle, WINHTTP_AUTH_TARGET_PROXY, url_parse(ctx, request->proxy));
    const wchar_t *range =
        request->offset ? widen(ctx, str_format(ctx, "Range: bytes=%llu-", (unsigned long long)request->offset)) : NULL;
    if (!http->send(handle, range, range ? (DWORD)-1 : 0, NULL, 0, 0, 0) || !http->receive(handle, NULL)) {
        return last_failure(ctx, problem);
    }
    *reply = (HttpReply){version_parse(header(ctx, http, handle, WINHTTP_QUERY_STATUS_CODE)).part[0],
                         header(ctx, http, handle, WINHTTP_QUERY_LOCATION),
                         header(ctx, http, handle, WINHTTP_QUERY_CONTENT_TYPE),
                         header(ctx, http, handle, WINHTTP_QUERY_CONTENT_RANGE),
                         header(ctx, http, handle, WINHTTP_QUERY_CONTENT_LENGTH),
                         header(ctx, http, handle, WINHTTP_QUERY_RETRY_AFTER)};
    unsigned char *piece = ctx_alloc(ctx, PIECE);
    for (;;) {
        DWORD size = 0;
        if (!http->available(handle, &size) ||
            (size && !http->read(handle, piece, size < PIECE ? size : PIECE, &size))) {
            return last_failure(ctx, problem);
        }
        if (!size) {
            return HTTP_COMPLETE;
        }
        if (!request->receive(request->user, reply, (Bytes){piece, size})) {
            return HTTP_STOPPED;
        }
    }
}

HttpOutcome os_http_get(Context *ctx, const HttpRequest *request, HttpReply *reply, const char **problem) {
    WinHttp http;
    *reply = (HttpReply){0};
    *problem = "WinHTTP cannot be loaded";
    if (!open_winhttp(&http)) {
        return HTTP_UNAVAILABLE;
    }
    Url url = url_parse(ctx, request->url);
    HINTERNET session = open_session(ctx, &http, request->proxy);
    HINTERNET connection = session ? http.connect(session, widen(ctx, url.host), (INTERNET_PORT)url.port, 0) : NULL;
    HINTERNET handle = connection ? http.open_request(connection, L"GET", widen(ctx, url.path), NULL, NULL, NULL,
                                                      url.secure ? WINHTTP_FLAG_SECURE : 0)
                                  : NULL;
    HttpOutcome outcome = handle ? exchange(ctx, &http, handle, request, reply, problem) : last_failure(ctx, problem);
    HINTERNET handles[] = {handle, connection, session};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        if (handles[i]) {
            http.close(handles[i]);
        }
    }
    return outcome;
}
