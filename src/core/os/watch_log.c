#include "core/os/watch_log.h"

#include "core/os/system.h"

#include <string.h>

enum { MOST_RECORDS = 400 * 1000, BYTES_OF_RECORD = 100 };
enum { ANNOUNCE_AFTER_MS = 1000, QUIET_MS = 3000, LONGEST_STAY_MS = 30 * 1000 };

WatchLog watch_log_new(Context *ctx, const WatchRequest *request, Observation *observation) {
    *observation = (Observation){0};
    return (WatchLog){.ctx = ctx,
                      .request = request,
                      .observation = observation,
                      .texts = json_keep(ctx, json_object()),
                      .room = MOST_RECORDS};
}

static bool take_room(WatchLog *log, size_t records) {
    log->last_news = os_now();
    if (log->room < records) {
        log->room = 0;
        log->observation->is_cut_short = true;
        return false;
    }
    log->room -= records;
    return true;
}

const char *watch_log_text(WatchLog *log, const char *text) {
    if (!text) {
        return NULL;
    }

    const char *known = get_text(log->texts, text);
    if (known) {
        return known;
    }

    take_room(log, 1 + strlen(text) / BYTES_OF_RECORD);
    return json_string_value(put(log->texts, text, json_text(text)));
}

SeenProcess *watch_log_process(WatchLog *log, SeenProcess process) {
    if (!take_room(log, 1 + process.calls.count)) {
        return NULL;
    }

    SeenProcess *added = NEW(log->ctx, SeenProcess);
    *added = (SeenProcess){.program = watch_log_text(log, process.program),
                           .started_as = watch_log_text(log, process.started_as),
                           .folder = watch_log_text(log, process.folder),
                           .search_path = watch_log_text(log, process.search_path),
                           .shows_only_files = process.shows_only_files};
    list_add_all(log->ctx, &added->calls, process.calls);
    list_add(log->ctx, &log->observation->processes, added);
    return added;
}

SeenCall *watch_log_call(WatchLog *log, SeenProcess *process, SeenCall call) {
    if (!process || !take_room(log, 1)) {
        return NULL;
    }

    SeenCall *added = NEW(log->ctx, SeenCall);
    *added = call;
    added->subject = watch_log_text(log, call.subject);
    added->caller = watch_log_text(log, call.caller);
    list_add(log->ctx, &process->calls, added);
    return added;
}

SeenFile *watch_log_file(WatchLog *log, SeenCall *call, SeenFile file) {
    take_room(log, 1);
    SeenFile *added = NEW(log->ctx, SeenFile);
    *added = (SeenFile){.name = watch_log_text(log, file.name),
                        .path = watch_log_text(log, file.path),
                        .importer = watch_log_text(log, file.importer),
                        .is_loaded = file.is_loaded};
    list_add(log->ctx, &call->files, added);
    return added;
}

// Texts are compared by their addresses: see watch_log_text.
static bool repeats(const SeenCall *call, const SeenCall *earlier) {
    if (call->kind != CALL_LOAD || earlier->kind != CALL_LOAD || call->subject != earlier->subject ||
        call->caller != earlier->caller || call->flags != earlier->flags || call->result != earlier->result ||
        call->error != earlier->error || call->files.count > earlier->files.count) {
        return false;
    }

    for (size_t i = 0; i < call->files.count; i++) {
        if (call->files.items[i]->path != earlier->files.items[i]->path) {
            return false;
        }
    }
    return true;
}

void watch_log_finish(SeenProcess *process, SeenCall *call, CallResult result) {
    call->result = result;
    if (call != list_last(process->calls)) {
        return;
    }

    EACH (const SeenCall, earlier, process->calls) {
        if (earlier != call && repeats(call, earlier)) {
            process->calls.items[--process->calls.count] = NULL;
            return;
        }
    }
}

bool watch_log_has_waited_enough(WatchLog *log) {
    uint64_t now = os_now();
    uint64_t stayed = now - log->ended_at;
    if (log->observation->ending == ENDED_BY_USER) {
        return stayed > ANNOUNCE_AFTER_MS;
    }

    if (!log->request->waits_for_stragglers) {
        return stayed > LONGEST_STAY_MS || (stayed > QUIET_MS && now - log->last_news > QUIET_MS);
    }

    if (stayed > ANNOUNCE_AFTER_MS && !log->has_announced_wait) {
        log->has_announced_wait = true;
        ctx_notice(
            log->ctx,
            _("The command has ended, but programs that it started are still being watched. Press Ctrl-C to stop."));
    }
    return false;
}
