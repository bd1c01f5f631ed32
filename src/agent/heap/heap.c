/* A block's end is timed before the allocator runs and its beginning after, so that the times order the uses
 * of one address by different threads. */
#include "agent/heap/heap.h"

#include "agent/heap/stacks.h"
#include "base/syscall.h"
#include "format/tick/events.h"
#include "ring/fixed_state.h"
#include "ring/heap_records.h"

#include <sys/mman.h>

extern char glibc_single_threaded __asm__("__libc_single_threaded")
    __attribute__((weak, visibility("default")));

static __thread bool thread_is_ending __attribute__((tls_model("initial-exec")));

void tl_heap_start(const struct tl_arena_view *view) {
    if (view->arena->wraps & TL_WRAP_HEAP) tl_heap_stacks_start();
}

void tl_heap_end_thread(void) {
    thread_is_ending = true;
}

/* The processor may read its clock early, before it has seen what another thread did with the block. */
static void wait_for_loads(void) {
    if (!&glibc_single_threaded || !glibc_single_threaded) tl_wait_for_loads();
}

/* `time` is 0 for now. */
TL_ALWAYS_INLINE void report(enum tl_allocation_action action, uint32_t stack, long address, uint64_t size,
                             uint64_t time) {
    struct tl_raw_event event = {TL_TAG((uint32_t)TL_RECORD_BLOCK + action, stack), .time = time,
                                 .words = {(uint64_t)address, size}};
    wait_for_loads();
    tl_ring_send_record(&event);
}

static void report_block(const struct tl_wrapped_call *call, long address, uint64_t size) {
    if (address) report(TL_ALLOCATED, tl_heap_stack_of(call), address, size, 0);
}

static uint64_t now(void) {
    wait_for_loads();
    return tl_ring_now();
}

static void allocate(struct tl_wrapped_call *call, uint64_t size) {
    call->result = tl_wrap_run(call);
    report_block(call, call->result, size);
}

static void allocate_through_pointer(struct tl_wrapped_call *call) {
    call->result = tl_wrap_run(call);
    if (!(int)call->result) report_block(call, *(long *)call->arguments[0], (uint64_t)call->arguments[2]);
}

static void reallocate(struct tl_wrapped_call *call, uint64_t count, uint64_t each) {
    uint64_t before = now();
    call->result = tl_wrap_run(call);
    if (call->arguments[0] && (call->result || !count || !each))
        report(TL_FREED, 0, call->arguments[0], 0, before);
    report_block(call, call->result, count * each);
}

static void release(const struct tl_wrapped_call *call) {
    report(thread_is_ending ? TL_FREED_IF_LIVE : TL_FREED, 0, call->arguments[0], 0, 0);
    tl_wrap_run(call);
}

static uint64_t whole_pages(long size) {
    return TL_ROUND_UP((uint64_t)size, tl_page_size());
}

static void map(struct tl_wrapped_call *call) {
    call->result = tl_wrap_run(call);
    if ((void *)call->result == MAP_FAILED) return;
    uint64_t size = whole_pages(call->arguments[1]);
    if (call->arguments[3] & MAP_ANONYMOUS)
        report(TL_MAPPED, tl_heap_stack_of(call), call->result, size, 0);
    else if (call->arguments[3] & MAP_FIXED)
        report(TL_UNMAPPED, 0, call->result, size, 0);
}

static void unmap(struct tl_wrapped_call *call) {
    uint64_t before = now();
    call->result = tl_wrap_run(call);
    if (!(int)call->result)
        report(TL_UNMAPPED, 0, call->arguments[0], whole_pages(call->arguments[1]), before);
}

static void remap(struct tl_wrapped_call *call) {
    uint64_t before = now();
    call->result = tl_wrap_run(call);
    if ((void *)call->result == MAP_FAILED) return;
    report(TL_UNMAPPED, 0, call->arguments[0], whole_pages(call->arguments[1]), before);
    report(TL_REMAPPED, tl_heap_stack_of(call), call->result, whole_pages(call->arguments[2]), 0);
}

bool tl_heap_wrap(enum tl_callout callout, struct tl_wrapped_call *call) {
    const uint64_t *arguments = (const uint64_t *)call->arguments;
    if (tl_wrap_inside & TL_WRAP_HEAP || (callout == TL_CALLOUT_FREE && !arguments[0])) return false;
    tl_wrap_inside |= TL_WRAP_HEAP;
    switch (callout) {
    case TL_CALLOUT_MALLOC: allocate(call, arguments[0]); break;
    case TL_CALLOUT_CALLOC: allocate(call, arguments[0] * arguments[1]); break;
    case TL_CALLOUT_MEMALIGN: allocate(call, arguments[1]); break;
    case TL_CALLOUT_POSIX_MEMALIGN: allocate_through_pointer(call); break;
    case TL_CALLOUT_REALLOC: reallocate(call, 1, arguments[1]); break;
    case TL_CALLOUT_REALLOCARRAY: reallocate(call, arguments[1], arguments[2]); break;
    case TL_CALLOUT_MMAP: map(call); break;
    case TL_CALLOUT_MUNMAP: unmap(call); break;
    case TL_CALLOUT_MREMAP: remap(call); break;
    default: release(call);
    }
    tl_wrap_inside &= (uint8_t)~TL_WRAP_HEAP;
    return true;
}
