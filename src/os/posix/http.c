// libcurl is opened only here, since linking it would slow every start.
#define CURL_DISABLE_TYPECHECK
#include "os/http.h"

#include "base/version.h"
#include "os/failure.h"
#include "os/process.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>

typedef struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    void (*cleanup)(CURL *);
} Curl;

typedef struct {
    Context *ctx;
    const HttpRequest *request;
    HttpReply *reply;
} Transfer;

static bool open_curl(Context *ctx, Curl *curl, const char **problem) {
    errno = 0;
    void *library = os_library_open(ctx, "libcurl.so.4", problem);
    library = library ? library : os_library_open(ctx, "libcurl-gnutls.so.4", problem);
    if (library) {
        *curl = (Curl){(CURL * (*)(void)) os_library_function(library, "curl_easy_init"),
                       (CURLcode(*)(CURL *, CURLoption, ...))os_library_function(library, "curl_easy_setopt"),
                       (CURLcode(*)(CURL *))os_library_function(library, "curl_easy_perform"),
                       (void (*)(CURL *))os_library_function(library, "curl_easy_cleanup")};
    }
    return library && curl->init && curl->set && curl->perform && curl->cleanup;
}

static size_t take_header(char *data, size_t size, size_t count, void *user) {
    const Transfer *transfer = user;
    HttpReply *reply = transfer->reply;
    const char *line = str_slice(transfer->ctx, data, size * count);
    const char *const names[] = {"location:", "content-type:", "content-range:", "content-length:", "retry-after:"};
    const char **const values[] = {&reply->location, &reply->content_type, &reply->content_range,
                                   &reply->content_length, &reply->retry_after};
    if (str_starts(line, "HTTP/")) {
        *reply = (HttpReply){.status = version_parse(str_after(line, " ")).part[0]};
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_starts_fold(line, names[i])) {
            *values[i] = str_trim(transfer->ctx, line + strlen(names[i]));
        }
    }
    return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *user) {
    const Transfer *transfer = user;
    Bytes piece = {(const unsigned char *)data, size * count};
    return transfer->request->receive(transfer->request->user, transfer->reply, piece) ? piece.size : 0;
}

static int check_interruption(void *ctx, curl_off_t total, curl_off_t done, curl_off_t to_send, curl_off_t sent) {
    (void)total;
    (void)done;
    (void)to_send;
    (void)sent;
    return ctx_is_interrupted(ctx);
}

static HttpOutcome outcome_of(CURLcode code) {
    switch (code) {
    case CURLE_OK:
        return HTTP_COMPLETE;
    case CURLE_OUT_OF_MEMORY:
        out_of_memory();
    case CURLE_WRITE_ERROR:
        return HTTP_STOPPED;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return HTTP_UNTRUSTED;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_URL_MALFORMAT:
        return HTTP_UNREACHABLE;
    default:
        return HTTP_BROKEN;
    }
}

HttpOutcome os_http_get(Context *ctx, const HttpRequest *request, HttpReply *reply, const char **problem) {
    Curl curl;
    *reply = (HttpReply){0};
    CURL *handle = open_curl(ctx, &curl, problem) ? curl.init() : NULL;
    if (!handle) {
        check_errno_for_memory();
        *problem = "libcurl is not installed";
        return HTTP_UNAVAILABLE;
    }
    char *words = ctx_alloc(ctx, CURL_ERROR_SIZE);
    Transfer transfer = {ctx, request, reply};
    errno = 0;
    curl.set(handle, CURLOPT_URL, request->url);
    curl.set(handle, CURLOPT_USERAGENT, "cudnnctl/" CUDNNCTL_VERSION);
    curl.set(handle, CURLOPT_ERRORBUFFER, words);
    curl.set(handle, CURLOPT_PROXY, str_or(request->proxy, ""));
    curl.set(handle, CURLOPT_NOPROXY, "");
    curl.set(handle, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, (long)request->patience);
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, (long)request->patience);
    curl.set(handle, CURLOPT_BUFFERSIZE, 512L * 1024);
    curl.set(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.set(handle, CURLOPT_HEADERDATA, &transfer);
    curl.set(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.set(handle, CURLOPT_WRITEDATA, &transfer);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, check_interruption);
    curl.set(handle, CURLOPT_XFERINFODATA, ctx);
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    if (request->certificates) {
        curl.set(handle, CURLOPT_CAINFO, request->certificates);
    }
    if (request->offset) {
        curl.set(handle, CURLOPT_RANGE, str_format(ctx, "%llu-", (unsigned long long)request->offset));
    }
    // Only the options that copy a text can fail, and only for lack of memory.
    CURLcode code = errno == ENOMEM ? CURLE_OUT_OF_MEMORY : curl.perform(handle);
    curl.cleanup(handle);
    *problem = words;
    return outcome_of(code);
}
