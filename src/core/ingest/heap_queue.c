#include "core/ingest/heap_queue.h"

#include "core/base/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PREFETCH_SLOTS = 128 }; /* the slots are in another core's cache */

static void extend_run(struct tl_heap_queue *queue, uint32_t process) {
    if (!queue->runs.count || TL_LAST(&queue->runs).process != process)
        TL_PUSH(&queue->runs, (struct tl_heap_run){.process = process});
    TL_LAST(&queue->runs).end = queue->blocks.count;
}

size_t tl_ingester_take_blocks(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                               const struct tl_slot *slots, size_t count) {
    struct tl_heap_queue *queue = ingester->options.listeners->heap_queue;
    if (!queue || count < 2) return 0;
    TL_RESERVE(&queue->blocks, queue->blocks.count + count / 2);
    struct tl_heap_block *blocks = queue->blocks.items + queue->blocks.count;
    uint64_t origin = ingester->source.origin, latest = ingester->source.latest;
    size_t taken = 0;
    for (; taken < count / 2; taken++) {
        struct tl_slot slot = slots[2 * taken], words = slots[2 * taken + 1];
        __builtin_prefetch(&slots[TL_MIN(2 * taken + PREFETCH_SLOTS, count)]);
        uint32_t action = tl_slot_kind(slot) - TL_SLOT_BLOCK;
        uint64_t time = tl_slot_time(slot, origin);
        if (action >= TL_ALLOCATION_ACTIONS || tl_slot_sp(slot) || time > latest) break;
        blocks[taken] = (struct tl_heap_block){
            time, words.low, words.high, thread->id, tl_slot_site(slot) & (TL_MAX_SITES - 1), action & 0xff};
    }
    if (!taken) return 0;
    queue->blocks.count += taken;
    extend_run(queue, thread->process->id);
    return 2 * taken;
}

void tl_ingester_mark_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           enum tl_heap_mark mark, uint64_t time) {
    struct tl_heap_queue *queue = ingester->options.listeners->heap_queue;
    if (!queue) return;
    TL_PUSH(&queue->blocks, (struct tl_heap_block){time, 0, mark, thread->id, 0, TL_FREED_IF_LIVE});
    extend_run(queue, thread->process->id);
}

/* A zombie counts as gone, since it has no memory. */
static bool is_gone(uint32_t pid) {
    char path[32], first = '\0';
    snprintf(path, sizeof path, "/proc/%u/statm", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return kill((pid_t)pid, 0) && errno == ESRCH;
    bool has_no_pages = read(fd, &first, 1) != 1 || first == '0';
    close(fd);
    return has_no_pages;
}

void tl_ingester_end_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                          bool has_died, uint64_t time) {
    const struct tl_ingested_process *process = thread->process;
    if (!ingester->options.listeners->heap_queue || process->thread_count > 1) return;
    if ((has_died && thread->tid == process->pid) || is_gone(process->pid))
        tl_ingester_mark_heap(ingester, thread, TL_HEAP_ENDED, time);
}
