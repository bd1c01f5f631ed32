#include "agent/wrap.h"

#include "agent/heap/heap.h"
#include "agent/heap/nesting.h"
#include "agent/io.h"
#include "agent/pages.h"
#include "patch/visit.h"
#include "ring/writer.h"

#include <unwind.h>

/* The personality of tl_routine_wrap. */
_Unwind_Reason_Code tl_wrap_unwound(int version, _Unwind_Action actions);

_Unwind_Reason_Code tl_wrap_unwound(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE) tl_heap_leave_request();
    return _URC_CONTINUE_UNWIND;
}

static bool change_pages(enum tl_callout callout, struct tl_wrapped_call *call) {
    static const uint16_t numbers[] = {SYS_mmap, SYS_munmap, SYS_mremap, SYS_pkey_mprotect, SYS_mprotect};
    const struct tl_arena_view *view = tl_ring_arena();
    bool is_heap = view && view->arena->wraps & TL_WRAP_HEAP && callout <= TL_CALLOUT_MREMAP;
    tl_pages_begin_change();
    if (!is_heap || !tl_heap_wrap(callout, call)) call->result = tl_wrap_run(call);
    tl_pages_note_result(numbers[callout - TL_CALLOUT_MMAP], call->arguments, call->result);
    tl_pages_end_change();
    return true;
}

static bool dispatch(enum tl_callout callout, struct tl_wrapped_call *call) {
    if (callout <= TL_CALLOUT_CHANGE_PAGES) return change_pages(callout, call);
    if (callout <= TL_CALLOUT_LAST_HEAP) return tl_heap_wrap(callout, call);
    if (callout >= TL_CALLOUT_FIRST_IO) return tl_io_wrap(callout, call);
    return false;
}

/* The mark tells a recorder that is leaving that this thread will come back to the agent. */
bool tl_wrap(enum tl_callout callout, struct tl_wrapped_call *call) {
    volatile uint64_t mark;
    mark = tl_visit_mark((uintptr_t)&mark, (uintptr_t)tl_wrap);
    bool has_run = dispatch(callout, call);
    mark = 0;
    return has_run;
}
