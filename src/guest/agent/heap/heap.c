/* A block's end is timed before the allocator runs and its beginning after, so that the times order the uses
 * of one address by different threads. */
#include "guest/agent/heap/heap.h"

#include "core/base/syscall.h"
#include "core/format/tick/events.h"
#include "core/ring/fixed_state.h"
#include "core/ring/heap_records.h"
#include "guest/agent/heap/nesting.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/stacks/numbers.h"

#include <sys/mman.h>

extern char glibc_single_threaded __asm__("__libc_single_threaded")
    __attribute__((weak, visibility("default")));

enum { LARGEST_SIZE = (1 << TL_LAST_SIZE_BITS) - 1, MOST_PROBES = 256 };

void tl_heap_end_thread(void) {
    tl_heap_thread.is_ending = true;
}

/* The processor may read its clock early, before it has seen what another thread did with the block. */
static void wait_for_loads(void) {
    if (!&glibc_single_threaded || !glibc_single_threaded) tl_wait_for_loads();
}

/* A `time` of 0 means the present. */
TL_ALWAYS_INLINE void report(enum tl_allocation_action action, uint32_t stack, long address, uint64_t size,
                             uint64_t time) {
    struct tl_raw_event event = {TL_TAG((uint32_t)TL_SLOT_BLOCK + action, stack), .time = time,
                                 .words = {(uint64_t)address, size}};
    wait_for_loads();
    tl_ring_send_record(&event);
}

static uint64_t now(void) {
    wait_for_loads();
    return tl_ring_now();
}

static bool is_recorded(void) {
    const struct tl_arena_view *view = tl_ring_arena();
    return view && view->arena->wraps & TL_WRAP_HEAP;
}

void tl_heap_start(const struct tl_arena_view *view) {
    if (!(view->arena->wraps & TL_WRAP_HEAP)) return;
    if (!tl_agent_is_injected()) report(TL_FREED_IF_LIVE, 0, 0, TL_HEAP_BEGAN, 0);
}

void tl_heap_mark_exec(enum tl_heap_mark mark) {
    /* A child of vfork would write as its parent. */
    if (is_recorded() && !tl_ring_forbids(TL_CALLS_IDS) &&
        TL_SYSCALL(getpid, 0) == tl_ring_fixed_state.process.pid)
        report(TL_FREED_IF_LIVE, 0, 0, mark, 0);
}

struct request {
    struct tl_heap_request link;
    const struct tl_heap_request *interrupted; /* by the signal whose handler makes this one */
    bool was_left; /* so the allocator's later calls were taken for the program's */
};

/* False for a call of the allocator's own. */
TL_ALWAYS_INLINE bool begin(struct request *request, struct tl_caller caller) {
    if (TL_UNLIKELY(tl_heap_request) && tl_heap_is_allocators_call(caller)) return false;
    *request = (struct request){.link.self = &request->link, .interrupted = tl_heap_request};
    tl_heap_request = &request->link;
    return true;
}

static void end(const struct request *request) {
    tl_heap_request = request->interrupted;
}

static long run(struct request *request, const struct tl_wrapped_call *call) {
    long result = tl_wrap_run(call);
    request->was_left = tl_heap_request != &request->link;
    tl_heap_request = &request->link;
    return result;
}

/* After a new-handler, operator new asks malloc again, and that is reported. True if this is the same block.
 */
__attribute__((noinline)) static bool repeats_last_block(const struct request *request, uint64_t address,
                                                         uint64_t size) {
    struct tl_heap_thread before = tl_heap_thread;
    tl_heap_thread.last_block = address & UINT64_MAX >> (TL_LAST_SIZE_BITS + 2);
    tl_heap_thread.last_size = TL_MIN(size, LARGEST_SIZE) & LARGEST_SIZE;
    if (!request->was_left || address - before.last_block >= before.last_size) return false;
    /* The allocator has put a header before the block, and will be given this address to free. */
    if (address != before.last_block) report(TL_FREED, 0, (long)before.last_block, 0, 0);
    return address == before.last_block;
}

TL_ALWAYS_INLINE void report_block(const struct request *request, const struct tl_wrapped_call *call,
                                   long address, uint64_t size) {
    if (!address ||
        (TL_UNLIKELY(tl_heap_thread.has_left) && repeats_last_block(request, (uint64_t)address, size)))
        return;
    report(TL_ALLOCATED, tl_stack_of_caller(tl_wrapped_caller(call), &request->link), address, size, 0);
}

TL_ALWAYS_INLINE void allocate(struct request *request, struct tl_wrapped_call *call, uint64_t size) {
    call->result = run(request, call);
    report_block(request, call, call->result, size);
}

static void allocate_through_pointer(struct request *request, struct tl_wrapped_call *call) {
    call->result = run(request, call);
    if (!(int)call->result)
        report_block(request, call, *(long *)call->arguments[0], (uint64_t)call->arguments[2]);
}

static void reallocate(struct request *request, struct tl_wrapped_call *call, uint64_t count, uint64_t each) {
    uint64_t before = now();
    call->result = run(request, call);
    if (call->arguments[0] && (call->result || !count || !each))
        report(TL_FREED, 0, call->arguments[0], 0, before);
    report_block(request, call, call->result, count * each);
}

/* xallocx returns the block's size, which is less than was asked for if it has failed. */
static void resize_in_place(struct request *request, struct tl_wrapped_call *call) {
    uint64_t before = now(), least = (uint64_t)call->arguments[1], extra = (uint64_t)call->arguments[2];
    call->result = run(request, call);
    if ((uint64_t)call->result < least) return;
    report(TL_FREED, 0, call->arguments[0], 0, before);
    report_block(request, call, call->arguments[0], least + TL_MIN(extra, (uint64_t)call->result - least));
}

static void release(const struct tl_wrapped_call *call) {
    report(tl_heap_thread.is_ending ? TL_FREED_IF_LIVE : TL_FREED, 0, call->arguments[0], 0, 0);
    if (TL_UNLIKELY(tl_heap_thread.has_left)) tl_heap_thread.last_size = 0;
    tl_wrap_run(call);
}

/* A call of mmap, munmap or mremap that has returned. */
struct page_change {
    long number;
    const long *arguments;
    long result;
    uint64_t before;
    struct tl_caller caller;
};

static uint64_t whole_pages(long size) {
    return TL_ROUND_UP((uint64_t)size, tl_page_size());
}

/* A call that fails may already have cleared the place that it was to fill. */
static void report_if_cleared(const struct page_change *change, long address, uint64_t size) {
    if (!size || tl_ring_is_confined()) return;
    uint64_t step = whole_pages((long)(size / MOST_PROBES + 1));
    for (uint64_t at = 0; at < size; at += step)
        if (TL_SYSCALL(msync, (long)((uint64_t)address + at), 1, MS_ASYNC) != -ENOMEM) return;
    report(TL_UNMAPPED, 0, address, size, change->before);
}

static void report_map(const struct page_change *change) {
    const long *arguments = change->arguments;
    uint64_t size = whole_pages(arguments[1]);
    if (tl_syscall_failed(change->result)) {
        if (arguments[3] & MAP_FIXED) report_if_cleared(change, arguments[0], size);
    } else if (arguments[3] & MAP_ANONYMOUS) {
        report(TL_MAPPED, tl_stack_of_caller(change->caller, tl_heap_request), change->result, size, 0);
    } else if (arguments[3] & MAP_FIXED) {
        report(TL_UNMAPPED, 0, change->result, size, 0);
    }
}

static void report_remap(const struct page_change *change) {
    const long *arguments = change->arguments;
    uint64_t old_size = whole_pages(arguments[1]), new_size = whole_pages(arguments[2]);
    if (!tl_syscall_failed(change->result)) {
        report(TL_UNMAPPED, 0, arguments[0], arguments[3] & MREMAP_DONTUNMAP ? 0 : old_size, change->before);
        report(TL_REMAPPED, tl_stack_of_caller(change->caller, tl_heap_request), change->result, new_size, 0);
    } else if (arguments[3] & MREMAP_FIXED) {
        report_if_cleared(change, arguments[4], new_size);
        if (old_size > new_size)
            report_if_cleared(change, (long)((uint64_t)arguments[0] + new_size), old_size - new_size);
    }
}

static void report_pages(const struct page_change *change) {
    if (change->number == SYS_mmap) report_map(change);
    if (change->number == SYS_mremap) report_remap(change);
    if (change->number == SYS_munmap && !(int)change->result)
        report(TL_UNMAPPED, 0, change->arguments[0], whole_pages(change->arguments[1]), change->before);
}

static void change_pages(struct request *request, struct tl_wrapped_call *call, long number) {
    uint64_t before = now();
    call->result = run(request, call);
    report_pages(
        &(struct page_change){number, call->arguments, call->result, before, tl_wrapped_caller(call)});
}

bool tl_heap_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call) {
    const uint64_t *arguments = (const uint64_t *)call->arguments;
    struct request request;
    if ((intercept == TL_INTERCEPT_FREE && !arguments[0]) || !begin(&request, tl_wrapped_caller(call)))
        return false;
    switch (intercept) {
    case TL_INTERCEPT_MALLOC: allocate(&request, call, arguments[0]); break;
    case TL_INTERCEPT_CALLOC: allocate(&request, call, arguments[0] * arguments[1]); break;
    case TL_INTERCEPT_MEMALIGN: allocate(&request, call, arguments[1]); break;
    case TL_INTERCEPT_POSIX_MEMALIGN: allocate_through_pointer(&request, call); break;
    case TL_INTERCEPT_REALLOC: reallocate(&request, call, 1, arguments[1]); break;
    case TL_INTERCEPT_REALLOCARRAY: reallocate(&request, call, arguments[1], arguments[2]); break;
    case TL_INTERCEPT_XALLOCX: resize_in_place(&request, call); break;
    case TL_INTERCEPT_MMAP: change_pages(&request, call, SYS_mmap); break;
    case TL_INTERCEPT_MUNMAP: change_pages(&request, call, SYS_munmap); break;
    case TL_INTERCEPT_MREMAP: change_pages(&request, call, SYS_mremap); break;
    default: release(call);
    }
    end(&request);
    return true;
}

bool tl_heap_wants_system_call(long number) {
    return (number == SYS_mmap || number == SYS_munmap || number == SYS_mremap) && is_recorded();
}

long tl_heap_system_call(long number, const long arguments[6], struct tl_caller caller) {
    struct request request;
    if (!tl_heap_wants_system_call(number) || !begin(&request, caller)) return tl_syscall6(number, arguments);
    uint64_t before = now();
    long result = tl_syscall6(number, arguments);
    report_pages(&(struct page_change){number, arguments, result, before, caller});
    end(&request);
    return result;
}
