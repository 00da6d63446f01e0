#include "releases/download/transfer.h"

#include "core/os/child_report.h"
#include "core/os/files.h"
#include "core/os/folders.h"
#include "core/os/http.h"
#include "core/os/system.h"
#include "core/os/url.h"

#include <stdlib.h>

enum {
    MOST_FRUITLESS_TRIES = 4,
    MOST_TRIES = 100,
    MOST_REDIRECTS = 10,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_SECONDS = 30,
    PATIENCE_SECONDS = 20
};
enum {
    OK = 200,
    PARTIAL = 206,
    UNAUTHORISED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    TIMED_OUT = 408,
    GONE = 410,
    BAD_RANGE = 416,
    TOO_MANY = 429,
    SERVER_ERROR = 500
};
#define LARGEST_PAGE ((uint64_t)16 * 1024 * 1024)
#define LARGEST_DOWNLOAD ((uint64_t)8 * 1000 * 1000 * 1000)

typedef struct {
    Context *ctx;
    Transfer *transfer;
    uint64_t done, total;
    bool started;
    File *file;
    List pieces;
    const char *refusal; // why the body was turned down
} Attempt;

static uint64_t number_in(const char *text) {
    return text ? strtoull(text, NULL, 10) : 0;
}

static bool start_over(Attempt *attempt) {
    attempt->done = 0;
    return !attempt->transfer->path || os_remove(attempt->ctx, attempt->transfer->path);
}

static bool begin_body(Attempt *attempt, const HttpReply *reply, Bytes first) {
    const Transfer *transfer = attempt->transfer;
    if (reply->status != OK && reply->status != PARTIAL) {
        return false;
    }
    if (transfer->path && reply->status == OK && bytes_u8(first, 0) == '<') {
        attempt->refusal = _("the server sent a web page instead of the file, as a login or a filtering proxy does");
        return false;
    }
    // A server that ignores Range sends the whole file again.
    bool continues = reply->status == PARTIAL && number_in(str_after(reply->content_range, " ")) == attempt->done;
    if (!continues && (!start_over(attempt) || reply->status == PARTIAL)) {
        return false;
    }
    attempt->started = true;
    attempt->total = reply->content_length ? attempt->done + number_in(reply->content_length) : 0;
    if (transfer->path && require_space(attempt->ctx, transfer->path,
                                        attempt->total > attempt->done && attempt->total <= LARGEST_DOWNLOAD
                                            ? attempt->total - attempt->done
                                            : 0)) {
        attempt->file = os_append(attempt->ctx, transfer->path);
    }
    return !transfer->path || attempt->file;
}

static bool receive(void *user, const HttpReply *reply, Bytes piece) {
    Attempt *attempt = user;
    const Transfer *transfer = attempt->transfer;
    if (!attempt->started && !begin_body(attempt, reply, piece)) {
        return false;
    }
    attempt->done += piece.size;
    uint64_t limit = transfer->path ? LARGEST_DOWNLOAD : LARGEST_PAGE;
    if (attempt->done > (transfer->size ? transfer->size : limit)) {
        attempt->refusal = _("it is larger than it should be");
        return false;
    }
    if (!transfer->path) {
        list_add(attempt->ctx, &attempt->pieces, str_slice(attempt->ctx, (const char *)piece.data, piece.size));
        return true;
    }
    ctx_download_progress(attempt->ctx, transfer->label, attempt->done,
                          transfer->size ? transfer->size : attempt->total);
    return os_write(attempt->file, piece) && ctx_goes_on(attempt->ctx);
}

static HttpOutcome follow_redirects(const Network *network, Attempt *attempt, const char **url, HttpReply *reply,
                                    const char **problem) {
    Context *ctx = network->ctx;
    if (!os_has_http(ctx, problem)) {
        return HTTP_UNAVAILABLE;
    }
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        if (!url_parse(ctx, *url).host) {
            attempt->refusal = str_format(ctx, _("\"%s\" is not an http or https address"), url_shown(ctx, *url));
            return HTTP_STOPPED;
        }
        HttpRequest request = {*url,
                               network_proxy(network, *url),
                               network->certificates,
                               attempt->done,
                               child_time_limit(ctx, PATIENCE_SECONDS),
                               receive,
                               attempt};
        HttpOutcome outcome = os_http_get(ctx, &request, reply, problem);
        if (reply->status / 100 != 3 || !reply->location) {
            return outcome;
        }
        const char *next = url_resolve(ctx, *url, reply->location);
        if (url_parse(ctx, *url).secure && !url_parse(ctx, next).secure) {
            attempt->refusal = _("the server redirects from https to an address without it");
            return HTTP_STOPPED;
        }
        *url = next;
    }
    attempt->refusal = _("the server redirects in a circle");
    return HTTP_STOPPED;
}

static Fetch give_up(const Network *network, const Transfer *transfer, HttpOutcome outcome, int status,
                     const char *problem) {
    FetchStatus verdict = FETCH_UNREACHABLE;
    ErrorCode code = ERR_DOWNLOAD_FAILED;
    const char *hint = _("run the command again, which goes on where it stopped; behind a proxy, set HTTPS_PROXY; "
                         "--source tries NVIDIA or pip's index");
    if (outcome == HTTP_UNTRUSTED) {
        code = ERR_DOWNLOAD_UNTRUSTED;
        hint = _("check the clock; if a proxy inspects your traffic, add its certificate to the system's (on Linux, or "
                 "name it in SSL_CERT_FILE)");
    } else if (outcome == HTTP_UNAVAILABLE) {
        hint = _("install it (on Debian and Ubuntu: apt install libcurl4), or download the archive with a browser");
    } else if (status == NOT_FOUND || status == GONE) {
        verdict = FETCH_ABSENT;
        code = ERR_DOWNLOAD_NOT_FOUND;
        hint =
            _("check the version with `cudnnctl list --available`, and any mirror that you set; --source tries NVIDIA "
              "or pip's index");
    } else if (status == UNAUTHORISED || status == FORBIDDEN) {
        hint = _("check the address and password of your mirror or proxy, or download the archive with a browser");
    }
    return fetch_failure(network->ctx, verdict, code, hint, _("cannot download %s: %s"),
                         url_shown(network->ctx, transfer->url), problem);
}

static bool is_passing(HttpOutcome outcome, int status) {
    return outcome != HTTP_UNTRUSTED && outcome != HTTP_UNAVAILABLE &&
           (status <= PARTIAL || status == TIMED_OUT || status == BAD_RANGE || status == TOO_MANY ||
            status >= SERVER_ERROR);
}

Fetch transfer_run(const Network *network, Transfer *transfer) {
    Context *ctx = network->ctx;
    uint64_t furthest = 0;
    for (int tries = 1, fruitless = 0;; tries++) {
        Attempt attempt = {
            .ctx = ctx, .transfer = transfer, .done = transfer->path ? os_stat(ctx, transfer->path).size : 0};
        const char *url = transfer->url;
        const char *problem = NULL;
        HttpReply reply = {0};
        HttpOutcome outcome = follow_redirects(network, &attempt, &url, &reply, &problem);
        os_close(attempt.file);
        if (!ctx_goes_on(ctx) || ctx->error.code ||
            ((reply.status == BAD_RANGE || (attempt.refusal && attempt.started)) && !start_over(&attempt))) {
            return fetch_failed_here(ctx);
        }
        if (outcome == HTTP_COMPLETE && attempt.started &&
            attempt.done >= (attempt.total ? attempt.total : transfer->size)) {
            transfer->url = url;
            transfer->text = str_join(ctx, attempt.pieces, "");
            return FETCHED;
        }
        if (reply.status > PARTIAL) {
            problem = str_format(ctx, _("the server answers %d"), reply.status);
        } else if (outcome <= HTTP_STOPPED) {
            problem = _("the server sends only part of it");
        }
        // A try that gets further than any before it does not count.
        fruitless = attempt.started && attempt.done > furthest ? 0 : fruitless + 1 + (outcome == HTTP_UNREACHABLE);
        furthest = attempt.done > furthest ? attempt.done : furthest;
        if (attempt.refusal || !is_passing(outcome, reply.status) || fruitless >= MOST_FRUITLESS_TRIES ||
            tries == MOST_TRIES) {
            return give_up(network, transfer, outcome, reply.status, str_or(attempt.refusal, problem));
        }
        uint64_t asked = number_in(reply.retry_after);
        os_sleep(asked ? (unsigned)(asked < LONGEST_PAUSE_SECONDS ? asked : LONGEST_PAUSE_SECONDS) * 1000
                       : (unsigned)FIRST_PAUSE_MS << fruitless >> 1);
    }
}
