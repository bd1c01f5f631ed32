#include "reader/analysis/why/portions.h"

#include "core/base/intern.h"
#include "core/capture/event_walk.h"

#include <stdlib.h>

enum { MOST_RELEASES = 1 << 20 };

/* A wake on something that may be a lock. */
struct release {
    uint64_t lock; /* as numbered in `locks` */
    uint64_t time, held;
    uint32_t thread, woken;
};

struct dividing {
    const struct tl_capture *capture;
    struct tl_evidence_source *source;
    struct tl_intern locks;
    TL_ARRAY(struct release) releases; /* by lock, then by time */
    uint64_t known_until;              /* the waits and wakes from then on may be missing */
    tl_gaps gaps;                      /* in order, and disjoint */
    struct tl_map earlier_images;      /* from a thread to the one that it was before an exec */
    bool has_earlier_images;
    tl_portions portions;
};

static struct tl_key key_of(const struct dividing *dividing, uint32_t thread, enum tl_wait_kind kind,
                            uint32_t flags, uint64_t key) {
    bool is_private = kind == TL_WAIT_FUTEX && !(flags & TL_WAIT_SHARED);
    return (struct tl_key){
        .numbers = {kind, key, is_private ? tl_capture_thread(dividing->capture, thread)->process : 0}};
}

static struct tl_key key_of_block(const struct dividing *dividing, const struct tl_blocked_time *block) {
    return key_of(dividing, block->thread, block->wait.kind, block->wait.flags, block->wait.key);
}

static enum tl_futex_use use_of(struct dividing *dividing, const struct tl_wait_event *wait) {
    if (wait->kind == TL_WAIT_FILE_LOCK) return TL_FUTEX_LOCK;
    return wait->kind == TL_WAIT_FUTEX ? tl_known_futex_use(&dividing->source->uses, wait->stack)
                                       : TL_FUTEX_CHANNEL;
}

static bool may_be_for_lock(struct dividing *dividing, const struct tl_blocked_time *block) {
    if (!block->is_watched || !block->wait.waker || block->wait.outcome != TL_WAIT_ENDED) return false;
    enum tl_futex_use use = use_of(dividing, &block->wait);
    return use == TL_FUTEX_LOCK || use == TL_FUTEX_UNKNOWN;
}

static int by_lock_and_time(const void *left, const void *right) {
    const struct release *a = left;
    const struct release *b = right;
    if (a->lock != b->lock) return TL_COMPARE(a->lock, b->lock);
    return a->time != b->time ? TL_COMPARE(a->time, b->time) : TL_COMPARE(b->held, a->held);
}

static void find_releases(struct dividing *dividing, const tl_blocked_times *blocks) {
    struct tl_selection range = {.since = UINT64_MAX};
    TL_EACH (block, blocks) {
        if (block->is_for_gc || !may_be_for_lock(dividing, block)) continue;
        tl_intern(&dividing->locks, key_of_block(dividing, block));
        range.since = TL_MIN(range.since, block->start);
        range.until = TL_MAX(range.until, TL_MIN(block->woken, UINT64_MAX - 1) + 1);
    }
    if (!dividing->locks.count) return;
    struct tl_event_walk *walk = tl_event_walk_new(dividing->capture, &range, TL_EVENT_BIT(TL_EVENT_WAKE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        const struct tl_wake_event *wake = &event->wake;
        uint64_t lock = tl_intern_get(&dividing->locks,
                                      key_of(dividing, event->thread, wake->kind, wake->flags, wake->key));
        if (!lock) continue;
        if (dividing->releases.count == MOST_RELEASES) {
            dividing->known_until = TL_MIN(dividing->known_until, event->time);
            break;
        }
        TL_PUSH(&dividing->releases,
                (struct release){lock, event->time, wake->held, event->thread, wake->woken});
    }
    tl_event_walk_free(walk);
    TL_SORT(&dividing->releases, by_lock_and_time);
}

static int by_start(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_gap_record *)left)->since,
                      ((const struct tl_gap_record *)right)->since);
}

static void find_gaps(struct dividing *dividing) {
    tl_gaps *gaps = &dividing->gaps;
    TL_EACH (gap, &tl_capture_catalog(dividing->capture)->gaps)
        if (gap->source == TL_SOURCE_WAITS && gap->since < gap->until) TL_PUSH(gaps, *gap);
    TL_SORT(gaps, by_start);
    size_t count = 0;
    TL_EACH (gap, gaps)
        if (count && gap->since <= gaps->items[count - 1].until)
            gaps->items[count - 1].until = TL_MAX(gaps->items[count - 1].until, gap->until);
        else
            gaps->items[count++] = *gap;
    gaps->count = count;
}

static bool is_missing(const struct dividing *dividing, const struct tl_blocked_time *block) {
    const tl_gaps *gaps = &dividing->gaps;
    size_t next = TL_FIRST_WHERE(i, gaps->count, gaps->items[i].until > block->start);
    return block->end > dividing->known_until || (next < gaps->count && gaps->items[next].since < block->end);
}

static void add_nobody(struct dividing *dividing, const struct tl_blocked_time *block, uint64_t start,
                       uint64_t end, enum tl_chain_end why_not) {
    if (start < end) TL_PUSH(&dividing->portions, (struct tl_portion){start, end, 0, why_not, block});
}

/* An exec ends a thread's record, and begins one with the same ids in a new process. */
static uint32_t earlier_image(struct dividing *dividing, uint32_t id) {
    const struct tl_capture *capture = dividing->capture;
    if (!dividing->has_earlier_images) {
        struct tl_map latest = {0};
        TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
            const struct tl_process_record *process = tl_capture_process(capture, thread->process);
            if (thread->tid != process->pid) continue;
            const struct tl_thread_record *before =
                tl_capture_thread(capture, (uint32_t)tl_map_get(&latest, thread->tid));
            if (before->id && tl_capture_process(capture, before->process)->start < process->start)
                tl_map_set(&dividing->earlier_images, thread->id, before->id);
            tl_map_set(&latest, thread->tid, thread->id);
        }
        tl_map_release(&latest);
        dividing->has_earlier_images = true;
    }
    return (uint32_t)tl_map_get(&dividing->earlier_images, id);
}

/* Polls of /proc find a thread late, so just exact switches tell when one began. */
static uint64_t birth_of(const struct tl_capture *capture, uint32_t id) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, id);
    const struct tl_progress_record *switches = tl_capture_progress(capture, TL_SOURCE_SWITCHES);
    if (switches && !switches->resolution_ns && thread->followed_from) return thread->followed_from - 1;
    return tl_capture_process(capture, thread->process)->start;
}

static void add_thread(struct dividing *dividing, const struct tl_blocked_time *block, uint64_t start,
                       uint64_t end, uint32_t thread) {
    enum { MOST_IMAGES = 16 };
    if (!tl_capture_thread(dividing->capture, thread)->id || thread == block->thread) {
        add_nobody(dividing, block, start, end, TL_END_UNCLEAR);
        return;
    }
    struct tl_portion images[MOST_IMAGES];
    size_t count = 0;
    while (thread && start < end && count < MOST_IMAGES) {
        uint64_t from = TL_MIN(TL_MAX(birth_of(dividing->capture, thread), start), end);
        images[count++] = (struct tl_portion){from, end, thread, TL_END_ITSELF, block};
        end = from;
        if (start < end) thread = earlier_image(dividing, thread);
    }
    add_nobody(dividing, block, start, end, TL_END_UNBORN);
    while (count--)
        if (images[count].start < images[count].end) TL_PUSH(&dividing->portions, images[count]);
}

static bool is_before(const struct release *release, uint64_t lock, uint64_t time) {
    return release->lock < lock || (release->lock == lock && release->time <= time);
}

/* Each release during the wait ends one holder's time. */
static void divide_among_holders(struct dividing *dividing, const struct tl_blocked_time *block) {
    uint64_t lock = tl_intern_get(&dividing->locks, key_of_block(dividing, block));
    const struct release *all = dividing->releases.items;
    size_t first = TL_FIRST_WHERE(i, dividing->releases.count, !is_before(&all[i], lock, block->start));
    size_t last = TL_FIRST_WHERE(i, dividing->releases.count, !is_before(&all[i], lock, block->woken));
    /* A futex of no known use is taken for a lock if the waker had to wait for it too. */
    bool is_lock = use_of(dividing, &block->wait) == TL_FUTEX_LOCK;
    for (size_t i = first; i < last && !is_lock && all[i].time <= block->end; i++)
        is_lock = all[i].woken == block->wait.waker;

    uint64_t done = block->start;
    for (size_t i = first; is_lock && i < last && done < block->end; i++) {
        uint64_t end = TL_MIN(all[i].time, block->end);
        uint64_t taken = block->is_retried ? 0 : all[i].time - TL_MIN(all[i].held, all[i].time);
        uint64_t start = TL_MIN(TL_MAX(taken, done), end);
        add_nobody(dividing, block, done, start, TL_END_OUTSIDE);
        add_thread(dividing, block, start, end, all[i].thread);
        done = end;
    }
    add_thread(dividing, block, done, block->end, block->wait.waker);
}

static bool waits_for_nobody(enum tl_wait_kind kind) {
    return kind == TL_WAIT_SLEEP || kind == TL_WAIT_FILE || kind == TL_WAIT_SYNC;
}

static void divide(struct dividing *dividing, const struct tl_blocked_time *block) {
    const struct tl_wait_event *wait = &block->wait;
    enum tl_chain_end why_not = TL_END_OUTSIDE;
    if (block->is_watched && waits_for_nobody(wait->kind)) {
        why_not = TL_END_ITSELF;
    } else if (block->is_watched && wait->outcome == TL_WAIT_TIMED_OUT) {
        /* Python never gives up on its GIL, so the holder dropped it between two tries, unseen. */
        why_not = block->is_for_gil ? TL_END_UNCLEAR : TL_END_TIMED_OUT;
    } else if (is_missing(dividing, block)) {
        why_not = TL_END_MISSING;
    } else if (!block->is_watched) {
        why_not = TL_END_UNWATCHED;
    } else if (wait->outcome != TL_WAIT_ENDED && wait->outcome != TL_WAIT_INTERRUPTED) {
        why_not = TL_END_UNCLEAR;
    } else if (may_be_for_lock(dividing, block)) {
        divide_among_holders(dividing, block);
        return;
    } else if (wait->waker) {
        add_thread(dividing, block, block->start, block->end, wait->waker);
        return;
    }
    add_nobody(dividing, block, block->start, block->end, why_not);
}

tl_portions tl_portions_of(struct tl_evidence_source *source, const tl_blocked_times *blocks,
                           bool is_for_gc) {
    struct dividing dividing = {.capture = source->capture, .source = source};
    const struct tl_progress_record *waits = tl_capture_progress(source->capture, TL_SOURCE_WAITS);
    dividing.known_until = waits ? waits->until : UINT64_MAX;
    find_gaps(&dividing);
    if (!is_for_gc) find_releases(&dividing, blocks);
    TL_EACH (block, blocks) {
        if (block->is_for_gc != is_for_gc) continue;
        if (is_for_gc)
            add_thread(&dividing, block, block->start, block->end, block->collector);
        else
            divide(&dividing, block);
    }
    tl_intern_release(&dividing.locks);
    tl_map_release(&dividing.earlier_images);
    TL_RELEASE(&dividing.releases);
    TL_RELEASE(&dividing.gaps);
    return dividing.portions;
}
