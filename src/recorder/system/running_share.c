#include "recorder/system/running_share.h"

#include "core/base/clock.h"
#include "recorder/system/proc.h"

enum {
    PAUSE_NS = 10 * TL_NS_PER_MS,
    PAUSE_NS_PER_THREAD = TL_NS_PER_MS / 2,
    KERNEL_TICK_NS = 4 * TL_NS_PER_MS, /* by which the CPU time of a running thread lags */
    REMEMBERED_NS = 250 * TL_NS_PER_MS,
    IDLE_NS = TL_NS_PER_S,
};

struct tl_running_thread *tl_running_thread(struct tl_running_share *share, uint32_t tid) {
    size_t place = tl_map_get(&share->places, tid);
    if (place) return &share->threads.items[place - 1];
    TL_PUSH(&share->threads, (struct tl_running_thread){.tid = tid, .read_ns = tl_monotonic_ns()});
    tl_map_set(&share->places, tid, share->threads.count);
    return &TL_LAST(&share->threads);
}

static void read_thread(struct tl_running_share *share, struct tl_running_thread *thread, double ns_in_tick) {
    char text[64];
    int64_t cpu_ns = 0;
    tl_proc_read(NULL, text, sizeof text, "/proc/%u/schedstat", thread->tid);
    tl_proc_numbers(text, &cpu_ns, 1);
    if (thread->cpu_ns && (uint64_t)cpu_ns >= thread->cpu_ns) {
        share->recent_cpu_ns += (double)((uint64_t)cpu_ns - thread->cpu_ns);
        share->recent_ns += (double)thread->ticks * ns_in_tick;
    }
    thread->cpu_ns = (uint64_t)cpu_ns;
    thread->ticks = 0;
}

static void read_threads(struct tl_running_share *share, double ns_in_tick, uint64_t now) {
    size_t kept = 0;
    share->due_ns = now + PAUSE_NS;
    TL_EACH (thread, &share->threads) {
        if (thread->ticks) {
            read_thread(share, thread, ns_in_tick);
            thread->read_ns = now;
            share->due_ns += PAUSE_NS_PER_THREAD;
        }
        bool stays = now - thread->read_ns < IDLE_NS;
        if (stays) share->threads.items[kept++] = *thread;
        tl_map_set(&share->places, thread->tid, stays ? kept : 0);
    }
    share->threads.count = kept;
}

double tl_running_share_update(struct tl_running_share *share, double ns_in_tick) {
    uint64_t now = tl_monotonic_ns();
    if (now >= share->due_ns) read_threads(share, ns_in_tick, now);
    while (TL_MAX(share->recent_ns, share->recent_cpu_ns) > REMEMBERED_NS) {
        share->recent_ns /= 2;
        share->recent_cpu_ns /= 2;
    }
    return TL_MIN((share->recent_cpu_ns + KERNEL_TICK_NS) / (share->recent_ns + KERNEL_TICK_NS), 1.0);
}

void tl_running_share_release(struct tl_running_share *share) {
    TL_RELEASE(&share->threads);
    tl_map_release(&share->places);
}
