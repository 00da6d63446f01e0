// Watching by glibc's audit interface. LD_DEBUG would need no library, but it keeps a descriptor open in each process,
// and writes into whatever file the program later has under that number.
#include "core/os/watch.h"

#include "core/os/failure.h"
#include "core/os/posix/census.h"
#include "core/os/posix/keeper.h"
#include "core/os/system.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100, PATIENCE_MS = 5000, SIGNALLED = 128 };

// The signals that would end cudnnctl before the command.
typedef struct {
    int descriptor;
    sigset_t earlier_mask;
    int termination; // SIGTERM or SIGHUP, if one came: that is meant for cudnnctl too
} HeldSignals;

typedef struct {
    WatchLog log;
    Context *scope;
    Audit *audit;
    HeldSignals *signals;
    Keeper keeper;
    pid_t keeper_id;
    int start_error;
    bool is_all_over;
    bool was_signalled;
    uint64_t interrupted_at; // by cudnnctl_interrupt
    uint64_t counted_at;
    Census census;
} Watching;

static void release_signals(void *held) {
    const HeldSignals *signals = held;
    close(signals->descriptor);
    pthread_sigmask(SIG_SETMASK, &signals->earlier_mask, NULL);
    if (signals->termination) {
        (void)raise(signals->termination);
    }
}

static HeldSignals *hold_signals(Context *scope) {
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        // nohup's choice stands.
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&held, numbers[i]);
        }
    }

    HeldSignals *signals = NEW(scope, HeldSignals);
    pthread_sigmask(SIG_BLOCK, &held, &signals->earlier_mask);
    signals->descriptor = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    ctx_defer(scope, release_signals, signals);
    return signals;
}

static void pass_signal(Watching *watch, int number) {
    watch->was_signalled = true;
    send(watch->keeper.line, &number, sizeof number, MSG_NOSIGNAL);
}

// Returns whether there was one.
static bool take_signals(Watching *watch) {
    bool any = false;
    struct signalfd_siginfo caught;
    while (read(watch->signals->descriptor, &caught, sizeof caught) > 0) {
        int number = (int)caught.ssi_signo;
        if (number == SIGTERM || number == SIGHUP) {
            watch->signals->termination = number;
        }
        pass_signal(watch, number);
        any = true;
    }

    if (ctx_is_interrupted(watch->log.ctx) && !watch->interrupted_at) {
        watch->interrupted_at = os_now();
        pass_signal(watch, SIGINT);
        any = true;
    }
    return any;
}

static void take_end(Watching *watch, int status) {
    Observation *observation = watch->log.observation;
    observation->status = (uint32_t)(WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));

    uint32_t signal = observation->status - SIGNALLED;
    bool is_request_to_end = signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGHUP;
    if (watch->was_signalled && (is_request_to_end || !observation->status)) {
        observation->ending = ENDED_BY_USER;
    } else if (WIFSIGNALED(status)) {
        observation->ending = ENDED_BY_CRASH;
    }
    watch->log.ended_at = os_now();
}

static void take_news(Watching *watch) {
    KeeperNews news;
    ssize_t count = recv(watch->keeper.line, &news, sizeof news, MSG_DONTWAIT);
    if (count != sizeof news) {
        // A keeper that ends before it has read our last signal resets the line, and its news is still to be read.
        watch->is_all_over = count == 0;
    } else if (news.kind == KEEPER_IS_HERE) {
        watch->keeper_id = news.value;
    } else if (news.kind == KEEPER_CANNOT_START) {
        watch->start_error = news.value;
    } else {
        take_end(watch, news.value);
    }
}

static void name_unwatched(Watching *watch) {
    Context *ctx = watch->log.ctx;
    Observation *observation = watch->log.observation;
    if (!observation->is_cut_short) {
        observation->unwatched = census_unwatched(&watch->census);
    }

    // What `env -i` starts may be over before any census.
    const SeenProcess *last = list_last(observation->processes);
    if (observation->unwatched.count) {
        return;
    }
    if (!last) {
        list_add(ctx, &observation->unwatched, watch->log.request->program);
    } else if (str_equal(path_name(last->program), "env")) {
        list_add(ctx, &observation->unwatched, last->program);
    }
}

static void follow(Watching *watch) {
    while (!watch->is_all_over) {
        struct pollfd sources[] = {{watch->audit->listener, POLLIN, 0},
                                   {watch->signals->descriptor, POLLIN, 0},
                                   {watch->keeper.line, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), TICK_MS);
        if (sources[0].revents) {
            audit_listen(watch->audit);
        }

        bool is_signalled = take_signals(watch);
        if (watch->log.ended_at && (is_signalled || watch_log_has_waited_enough(&watch->log))) {
            watch->log.observation->left_running = true;
            return;
        }
        if (sources[2].revents) {
            take_news(watch);
        }

        if (watch->interrupted_at && os_now() - watch->interrupted_at > PATIENCE_MS) {
            return;
        }
        if (watch->keeper_id && os_now() - watch->counted_at > TICK_MS) {
            census_take(&watch->census, watch->keeper_id);
            watch->counted_at = os_now();
        }
    }
}

bool os_watch(Context *ctx, const WatchRequest *request, Observation *observation, Bytes *output) {
    Watching watch = {.log = watch_log_new(ctx, request, observation), .scope = ctx_child(ctx), .counted_at = os_now()};
    watch.audit = audit_open(&watch.log, watch.scope);
    watch.census = (Census){.ctx = ctx, .scratch = ctx_child(watch.scope), .audit = watch.audit};
    watch.signals = hold_signals(watch.scope);
    if (keeper_start(watch.scope, request, watch.audit->library, &watch.signals->earlier_mask, &watch.keeper)) {
        follow(&watch);
    } else {
        watch.start_error = errno;
    }

    if (watch.start_error) {
        ctx_release(watch.scope);
        if (watch.start_error == ENOENT) {
            return fail(ctx, ERR_NOT_FOUND,
                        _("check a script's first line; if it was saved on Windows, save it again with LF line ends"),
                        _("%s is there, but the program that should run it is not"), request->program);
        }
        errno = watch.start_error;
        return fail_system(ctx, CANNOT_START, request->program);
    }

    // The command is killed with the line, or the keeper was.
    if (!watch.log.ended_at) {
        observation->ending = ENDED_BY_USER;
        observation->status = SIGNALLED + SIGKILL;
    }

    audit_listen(watch.audit);
    audit_finish(watch.audit);
    name_unwatched(&watch);
    *output = transcript_bytes(ctx, watch.keeper.transcript);
    ctx_release(watch.scope);
    return true;
}
