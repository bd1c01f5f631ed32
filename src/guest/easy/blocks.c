#include "core/base/compiler.h"
#include "guest/easy/thread.h"
#include "guest/zones/send.h"

#include <stdatomic.h>

enum { MOST_FRAMES_IN_MEAN = 10001 };

static tickline_site *site_of(const tickline_easy_descriptor *descriptor) {
    static tickline_site missing = {"(no descriptor)", "", 0, 0, TICKLINE_SITE_ZONE, TICKLINE_ON, NULL};
    return descriptor ? (tickline_site *)&descriptor->site : &missing;
}

static const char *run_time_name(const char *name) {
    if (TL_UNLIKELY(!name) && tl_library()) tl_report_fault(tl_library(), TL_FAULT_NULL_NAME);
    return name && *name ? name : NULL;
}

static bool is_active(void) {
    return *tickline_active_ != 0;
}

/* ---- Blocks ---- */

static void begin_frame(struct tl_easy_thread *thread, const tickline_easy_descriptor *descriptor) {
    tl_easy_watch_thread(thread);
    thread->is_muted = !is_active();
    thread->frame = descriptor;
    thread->frame_begin = tickline_now();
}

static void end_frame(const struct tl_easy_thread *thread) {
    uint64_t end = tickline_now();
    struct tl_frame_times *times = tl_own_frame_times(tl_started_library);
    if (times->count >= MOST_FRAMES_IN_MEAN) times->restart_mean = true;
    tickline_add_frame_time(end - thread->frame_begin);
    if (!thread->is_muted) tickline_frame_between(site_of(thread->frame), thread->frame_begin, end);
}

/* The level is taken first and given back last, so that a signal handler's block never restarts this frame.
 */
static uint32_t open_level(struct tl_easy_thread *thread, const tickline_easy_descriptor *descriptor,
                           const char *name) {
    uint32_t level = ++thread->depth;
    atomic_signal_fence(memory_order_seq_cst);
    if (level == 1) begin_frame(thread, descriptor);
    if (!thread->is_muted) tickline_zone_begin(site_of(descriptor), run_time_name(name));
    return level;
}

static void close_level(struct tl_easy_thread *thread) {
    uint32_t level = thread->depth;
    if (!level) return;
    if (!thread->is_muted) tickline_zone_end();
    tickline_easy_block *block = thread->owned;
    if (block && block->level == level) {
        block->end = tickline_now();
        block->level = 0;
        thread->owned = block->outer;
    }
    if (level == 1) end_frame(thread);
    atomic_signal_fence(memory_order_seq_cst);
    thread->depth = level - 1;
}

uint64_t tickline_easy_enter(const tickline_easy_descriptor *descriptor, const char *name) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread) return 0;
    uint32_t closed_before = thread->closed;
    thread->closed = 0;
    return (uint64_t)closed_before << 32 | open_level(thread, descriptor, name);
}

void tickline_easy_leave(uint64_t scope) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread) return;
    uint32_t level = (uint32_t)scope, closed = thread->closed;
    if (~closed > level) close_level(thread);
    thread->closed = TL_MAX(closed, (uint32_t)(scope >> 32));
}

void tickline_easy_begin(const tickline_easy_descriptor *descriptor, const char *name) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (thread) open_level(thread, descriptor, name);
}

void tickline_easy_end(void) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread) return;
    if (!thread->depth) {
        if (is_active()) tickline_zone_end(); /* which reports an end with no begin */
        return;
    }
    thread->closed = TL_MAX(thread->closed, ~thread->depth);
    close_level(thread);
}

/* ---- Blocks that the caller owns ---- */

static void replace_owned(struct tl_easy_thread *thread, const tickline_easy_block *block,
                          tickline_easy_block *replacement) {
    tickline_easy_block **link = &thread->owned;
    while (*link && *link != block) link = &(*link)->outer;
    if (*link) *link = replacement;
}

void tickline_easy_block_begin(tickline_easy_block *block) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread) return;
    if (block->level) replace_owned(thread, block, block->outer);
    block->begin = block->end = tickline_now();
    block->level = open_level(thread, block->descriptor, block->name);
    block->outer = thread->owned;
    atomic_signal_fence(memory_order_seq_cst);
    thread->owned = block;
}

void tickline_easy_block_move(tickline_easy_block *to, tickline_easy_block *from) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (thread && from->level) replace_owned(thread, from, to);
    from->level = 0;
}

void tickline_easy_block_destroy(tickline_easy_block *block) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread || !block->level) return;
    replace_owned(thread, block, block->outer);
    close_level(thread);
}

/* ---- Records that are whole at once ---- */

static bool is_recording(void) {
    struct tl_easy_thread *thread = is_active() ? tl_easy_thread() : NULL;
    if (!thread || (thread->depth && thread->is_muted)) return false;
    tl_easy_watch_thread(thread);
    return true;
}

void tickline_easy_event(const tickline_easy_descriptor *descriptor, const char *name) {
    if (is_recording()) tickline_instant(site_of(descriptor), run_time_name(name));
}

void tickline_easy_between(const tickline_easy_descriptor *descriptor, const char *name, uint64_t begin,
                           uint64_t end) {
    if (is_recording()) tickline_zone_between(site_of(descriptor), run_time_name(name), begin, end);
}

void tickline_easy_value(const tickline_easy_descriptor *descriptor, const char *name, unsigned type,
                         const void *data, size_t size, bool is_array, uint64_t id) {
    if (!is_recording()) return;
    size_t count = size / TL_MAX(tl_type_size((tickline_type)type), 1);
    if (count == 1 && !is_array && type != TICKLINE_STRING)
        tickline_value(site_of(descriptor), run_time_name(name), (tickline_type)type, data, id);
    else
        tickline_values(site_of(descriptor), run_time_name(name), (tickline_type)type, data, count, id);
}
