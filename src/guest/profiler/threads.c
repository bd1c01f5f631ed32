#include "guest/profiler/threads.h"

#include "core/base/syscall.h"
#include "guest/patch/bare.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>

enum { NAP_NS = 20000, REUSE_TRIES = 8 };

__thread struct tl_thread_local tl_local;
_Atomic uint64_t tl_changes;

/* Threads' states are used again, never freed, so the list needs no lock. */
static struct tl_thread *_Atomic threads;

static uint64_t own_ids(void) {
    return (uint64_t)TL_SYSCALL(getpid, 0) << 32 | (uint64_t)TL_SYSCALL(gettid, 0);
}

/* Only the kernel knows whether a thread has ended: it still calls free after its last destructor. A state
 * with another pid is that of a thread that has forked with no handlers. */
static bool has_ended(uint64_t ids) {
    long pid = (long)(ids >> 32);
    return !ids || (TL_SYSCALL(tgkill, pid, (uint32_t)ids, 0) == -ESRCH && pid == TL_SYSCALL(getpid, 0));
}

static void close_counter(struct tl_thread *thread) {
    if (thread->cycles_fd) TL_SYSCALL(close, thread->cycles_fd - 1);
    thread->cycles_fd = 0;
}

static void begin_child(void) {
    struct tl_thread *own = tl_local.thread;
    for (struct tl_thread *thread = threads; thread; thread = thread->next) {
        close_counter(thread);
        thread->ids = thread == own ? own_ids() : 0;
    }
    for (size_t i = 0; i < TL_MAX_PROFILES; i++) {
        atomic_flag_clear(&tl_profiles[i].lock);
        if (own && tl_profiles[i].generation && own->shards[i].generation == tl_profiles[i].generation)
            own->shards[i].shard->tid = (uint32_t)own->ids;
    }
}

__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, begin_child);
}

/* Looks at a few each time, in turn, so that a start costs the same among thousands of threads. */
static struct tl_thread *reuse(uint64_t ids) {
    static struct tl_thread *_Atomic cursor;
    for (int i = 0; i < REUSE_TRIES && threads; i++) {
        struct tl_thread *thread = cursor;
        if (!thread) thread = threads;
        cursor = thread->next;
        uint64_t before = thread->ids;
        if (!has_ended(before) || !atomic_compare_exchange_strong(&thread->ids, &before, ids)) continue;
        close_counter(thread);
        thread->depth = 0;
        thread->probe_sp = 0;
        thread->interruption_count = 0;
        thread->blocks_signals = false;
        for (size_t profile = 0; profile < TL_MAX_PROFILES; profile++)
            if (thread->shards[profile].generation) thread->shards[profile].generation = 0;
        return thread;
    }
    return NULL;
}

static struct tl_thread *take_state(void) {
    uint64_t ids = own_ids();
    struct tl_thread *thread = reuse(ids);
    if (thread || !(thread = tl_pages_map(sizeof *thread))) return thread;
    thread->ids = ids;
    thread->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread)) continue;
    return thread;
}

struct tl_thread *tl_thread_start(void) {
    uint64_t signals = tl_signals_block();
    if (!tl_local.thread) tl_local.thread = take_state();
    tl_signals_restore(signals);
    return tl_local.thread;
}

void tl_threads_wait(void) {
    uint64_t change = ++tl_changes;
    /* Probes make no fence of their own; this makes one on every processor that runs a thread of ours. */
    TL_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0);
    TL_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0);
    for (const struct tl_thread *thread = threads; thread; thread = thread->next)
        while (thread != tl_local.thread && thread->probe_sp && thread->changes_seen < change &&
               !has_ended(thread->ids))
            TL_SYSCALL(nanosleep, (long)&(struct timespec){0, NAP_NS}, 0);
}
