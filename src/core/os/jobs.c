#include "core/os/jobs.h"

#include "core/base/version.h"
#include "core/os/system.h"
#include "core/os/thread.h"

#include <stdlib.h>

// A lane holds about 2.5 MB. Flushing only waits for the disk, so it has lanes and threads beyond the cores.
enum { PIECE = 256 * 1024, SLOTS = 8, FLUSHERS = 3, MOST_LANES = 16, SMALLEST_SHARED = 4 * 1024 * 1024 };
// A disk's own cache, or a virtual disk's host, holds bytes until it is told to flush. Told early, it works meanwhile.
enum { EARLY_FLUSH = 16 * 1024 * 1024 };

// One side of a job: reading into the ring, or writing out of it. The two may run on different threads.
typedef struct {
    Context ctx;
    bool busy, ended, ran_out_of_memory;
    size_t pieces;
} Half;

// A running job, with a ring of pieces between its halves.
typedef struct {
    Job *job;
    Half filling, draining;
    uint64_t drained, flushed;
    unsigned char *ring;
    size_t sizes[SLOTS];
} Lane;

typedef struct {
    Context *ctx;
    Monitor *monitor;
    const Language *language;
    const char *activity;
    JobList jobs;
    size_t largest_started, smallest_started, finished;
    Lane lanes[MOST_LANES];
    size_t lane_count;
    unsigned idle_cores;
    uint64_t done, total;
    Half *failed;
    uint64_t reported;
    bool report_failed;
    Lane *flushing_early;
} Pool;

unsigned jobs_width(Context *ctx) {
    int asked = version_parse(os_variable(ctx, "CUDNNCTL_THREADS")).part[0];
    unsigned width = asked ? (unsigned)asked : os_core_count();
    return width < MOST_LANES - FLUSHERS ? width : MOST_LANES - FLUSHERS;
}

static void release_lane(Lane *lane) {
    ctx_release_guarded(&lane->filling.ctx);
    ctx_release_guarded(&lane->draining.ctx);
    *lane = (Lane){.ring = lane->ring};
}

static void release_pool(void *resource) {
    Pool *pool = resource;
    for (size_t i = 0; i < pool->lane_count; i++) {
        release_lane(&pool->lanes[i]);
        free(pool->lanes[i].ring);
    }
}

static bool can_fill(const Lane *lane) {
    return !lane->filling.busy && !lane->filling.ended && lane->filling.pieces - lane->draining.pieces < SLOTS;
}

static bool can_drain(const Lane *lane) {
    return !lane->draining.busy && lane->draining.pieces < lane->filling.pieces;
}

static bool is_at_its_flush(const Lane *lane) {
    return can_drain(lane) && !lane->sizes[lane->draining.pieces % SLOTS];
}

static uint64_t bytes_left(const Lane *lane) {
    return lane->job->size > lane->drained ? lane->job->size - lane->drained : 0;
}

// Small files are all flush and no work, so the spare lanes get them out of the way while the large ones run.
static Job *next_job(Pool *pool, const Lane *lane) {
    if (pool->largest_started + pool->smallest_started == pool->jobs.count) {
        return NULL;
    }
    Job *smallest = pool->jobs.items[pool->jobs.count - 1 - pool->smallest_started];
    if (pool->lane_count > 1 && (size_t)(lane - pool->lanes) + FLUSHERS >= pool->lane_count &&
        smallest->size < SMALLEST_SHARED) {
        pool->smallest_started++;
        return smallest;
    }
    return pool->jobs.items[pool->largest_started++];
}

// The most work left goes first. So does a job that is nearly done, which gives its flush time and its lane to the
// next.
static bool goes_before(const Lane *lane, const Lane *other) {
    if (bytes_left(other) < SMALLEST_SHARED) {
        return false;
    }
    return bytes_left(lane) < SMALLEST_SHARED || bytes_left(lane) > bytes_left(other);
}

static Lane *next_lane(Pool *pool) {
    Lane *best = NULL;
    for (Lane *lane = pool->lanes; lane < pool->lanes + pool->lane_count; lane++) {
        if (!lane->job && lane->ring) {
            lane->job = next_job(pool, lane);
        }
        // Its file must stay open until the early flush is over.
        if (!lane->job || (lane == pool->flushing_early && is_at_its_flush(lane))) {
            continue;
        }
        if (is_at_its_flush(lane)) {
            return lane;
        }
        bool is_ready = pool->idle_cores && (can_fill(lane) || can_drain(lane));
        if (is_ready && (!best || goes_before(lane, best))) {
            best = lane;
        }
    }
    return best;
}

typedef struct {
    Lane *lane;
    Half *half;
    bool moved;
} Turn;

static void fill_or_drain(void *argument) {
    Turn *turn = argument;
    Lane *lane = turn->lane;
    Half *half = turn->half;
    size_t slot = half->pieces % SLOTS;
    unsigned char *piece = lane->ring + slot * PIECE;
    if (half == &lane->filling) {
        turn->moved = lane->job->fill(&half->ctx, lane->job, piece, PIECE, &lane->sizes[slot]);
    } else {
        turn->moved = lane->job->drain(&half->ctx, lane->job, (Bytes){piece, lane->sizes[slot]});
    }
}

static bool move_piece(Lane *lane, Half *half) {
    Turn turn = {lane, half, false};
    half->ran_out_of_memory = !memory_guard(fill_or_drain, &turn);
    return turn.moved;
}

static void take_turn(Pool *pool, Lane *lane) {
    unsigned cores = !is_at_its_flush(lane);
    // Filling is the slower half, so it is kept going while another core can drain.
    Half *half = can_fill(lane) && (pool->lane_count > 1 || !can_drain(lane)) ? &lane->filling : &lane->draining;
    half->busy = true;
    pool->idle_cores -= cores;
    if (!cores) {
        monitor_wake_all(pool->monitor);
    }
    monitor_leave(pool->monitor);
    bool moved = move_piece(lane, half);
    monitor_enter(pool->monitor);
    pool->idle_cores += cores;
    half->busy = false;
    if (!moved) {
        if (!pool->failed) {
            pool->failed = half;
        }
        return;
    }

    size_t size = lane->sizes[half->pieces++ % SLOTS];
    half->ended = !size;
    if (half == &lane->draining) {
        lane->drained += size;
        pool->done += size;
    }
    if (lane->draining.ended) {
        release_lane(lane);
        pool->finished++;
    }
}

static uint64_t bytes_unflushed(const Lane *lane) {
    return lane->drained - lane->flushed;
}

static bool wants_early_flush(const Lane *lane) {
    return bytes_unflushed(lane) >= EARLY_FLUSH && bytes_left(lane) && lane->job->sink && lane->job->sink->path;
}

static bool flush_early(Pool *pool) {
    if (pool->lane_count <= 1 || pool->flushing_early) {
        return false;
    }
    Lane *fullest = NULL;
    for (Lane *lane = pool->lanes; lane < pool->lanes + pool->lane_count; lane++) {
        if (wants_early_flush(lane) && (!fullest || bytes_unflushed(lane) > bytes_unflushed(fullest))) {
            fullest = lane;
        }
    }
    if (!fullest) {
        return false;
    }

    pool->flushing_early = fullest;
    fullest->flushed = fullest->drained;
    monitor_wake_all(pool->monitor);
    monitor_leave(pool->monitor);
    os_flush_early(fullest->job->sink->file);
    monitor_enter(pool->monitor);
    pool->flushing_early = NULL;
    return true;
}

static bool goes_on(const Pool *pool) {
    return pool->finished < pool->jobs.count && !pool->failed && !pool->report_failed && !ctx_is_interrupted(pool->ctx);
}

static void call_progress(void *argument) {
    Pool *pool = argument;
    ctx_progress(pool->ctx, pool->activity, pool->reported, pool->total);
}

// Guarded, since this thread must not leave while the others work.
static void report_progress(Pool *pool) {
    pool->reported = pool->done;
    monitor_leave(pool->monitor);
    bool reported = memory_guard(call_progress, pool);
    monitor_enter(pool->monitor);
    pool->report_failed = !reported;
}

static void work(Pool *pool, bool reports) {
    monitor_enter(pool->monitor);
    while (goes_on(pool)) {
        if (!reports && flush_early(pool)) {
            continue;
        }
        Lane *lane = next_lane(pool);
        if (lane) {
            take_turn(pool, lane);
        } else {
            monitor_wait(pool->monitor);
        }
        // This thread takes the next turn itself; the others are woken only for a further one.
        if (lane && (pool->idle_cores > 1 || (reports && pool->ctx->progress))) {
            monitor_wake_all(pool->monitor);
        }
        if (reports && pool->ctx->progress) {
            report_progress(pool);
        }
    }
    monitor_wake_all(pool->monitor);
    monitor_leave(pool->monitor);
}

static void help(void *argument) {
    Pool *pool = argument;
    switch_language(pool->language);
    work(pool, false);
}

static int largest_first(const void *a, const void *b) {
    uint64_t first = (*(Job *const *)a)->size;
    uint64_t second = (*(Job *const *)b)->size;
    return (first < second) - (first > second);
}

static void open_pool(Context *own, Pool *pool) {
    list_sort(pool->jobs, largest_first);
    EACH (const Job, job, pool->jobs) {
        pool->total += job->size;
    }
    pool->monitor = monitor_new(own);
    pool->idle_cores = pool->total < SMALLEST_SHARED ? 1 : jobs_width(own);
    pool->lane_count = pool->idle_cores > 1 ? pool->idle_cores + FLUSHERS : 1;
    ctx_defer(own, release_pool, pool);
    for (size_t i = 0; i < pool->lane_count && i < pool->jobs.count; i++) {
        pool->lanes[i].ring = malloc((size_t)SLOTS * PIECE);
        if (!pool->lanes[i].ring) {
            out_of_memory();
        }
    }
}

bool jobs_run(Context *ctx, JobList jobs, const char *activity) {
    Context *own = ctx_child(ctx);
    Pool *pool = NEW(own, Pool);
    *pool = (Pool){.ctx = ctx, .language = current_language(), .activity = activity, .jobs = jobs};
    open_pool(own, pool);

    ThreadList threads = {0};
    while (threads.count + 1 < pool->lane_count && threads.count < 2 * jobs.count) {
        list_add(own, &threads, thread_new(own, help, pool));
    }
    EACH (Thread, thread, threads) {
        thread_start(thread);
    }
    work(pool, true);
    EACH (Thread, thread, threads) {
        thread_join(thread);
    }

    if (pool->report_failed || (pool->failed && pool->failed->ran_out_of_memory)) {
        out_of_memory();
    }
    bool finished;
    if (pool->failed) {
        // Its texts go with the lane's memory.
        const Error *error = &pool->failed->ctx.error;
        finished = fail(ctx, error->code, str_copy(ctx, error->hint), "%s", error->message);
    } else {
        finished = ctx_goes_on(ctx);
    }
    ctx_release(own);
    return finished;
}
