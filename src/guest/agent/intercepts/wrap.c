#include "guest/agent/intercepts/wrap.h"

#include "core/protocol/injection.h"
#include "core/ring/writer.h"
#include "guest/agent/heap/heap.h"
#include "guest/agent/heap/nesting.h"
#include "guest/agent/process/pages.h"

#include <unwind.h>

/* The personality of tl_routine_wrap. */
_Unwind_Reason_Code tl_wrap_unwound(int version, _Unwind_Action actions);

_Unwind_Reason_Code tl_wrap_unwound(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE) tl_heap_leave_request();
    return _URC_CONTINUE_UNWIND;
}

static bool change_pages(enum tl_intercept intercept, struct tl_wrapped_call *call) {
    static const uint16_t numbers[] = {SYS_mmap, SYS_munmap, SYS_mremap, SYS_pkey_mprotect, SYS_mprotect};
    const struct tl_arena_view *view = tl_ring_arena();
    bool is_heap = view && view->arena->wraps & TL_WRAP_HEAP && intercept <= TL_INTERCEPT_MREMAP;
    tl_pages_begin_change();
    if (!is_heap || !tl_heap_wrap(intercept, call)) call->result = tl_wrap_run(call);
    tl_pages_note_result(numbers[intercept - TL_INTERCEPT_MMAP], call->arguments, call->result);
    tl_pages_end_change();
    return true;
}

static bool dispatch(enum tl_intercept intercept, struct tl_wrapped_call *call) {
    if (intercept <= TL_INTERCEPT_CHANGE_PAGES) return change_pages(intercept, call);
    return tl_heap_wrap(intercept, call);
}

/* The mark tells a recorder that is leaving that this thread will come back to the agent. */
bool tl_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call) {
    volatile uint64_t mark;
    mark = tl_wrap_mark((uintptr_t)&mark, (uintptr_t)tl_wrap);
    bool has_run = dispatch(intercept, call);
    mark = 0;
    return has_run;
}
