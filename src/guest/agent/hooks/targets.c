#include "guest/agent/hooks/targets.h"

#include "core/base/bare_text.h"
#include "core/protocol/plan.h"
#include "core/ring/escape.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/hooks/dispatch.h"
#include "guest/agent/hooks/modules.h"
#include "guest/agent/process/pages.h"

#include <elf.h>
#include <stdbool.h>

enum { MAX_DISPATCHES = 4 };

_Static_assert(TL_PLAIN_ROUTINE == TL_ROUTINE_EVENT && TL_IF_PENDING_ROUTINE == TL_ROUTINE_IF_PENDING,
               "routines.S calls them by number");

static bool names_itself_vdso(const char *image) {
    for (const char *at = image; at < image + TL_PAGE_SIZE - sizeof "linux-vdso"; at++)
        if (tl_after(at, "linux-vdso")) return true;
    return false;
}

/* Knows the vDSO by its ELF header, as an injected agent has no auxiliary vector, and the program may have no
 * /proc. */
static bool is_in_vdso(uint64_t address) {
    enum { MAX_PAGES = 4 };
    uint64_t page = address - address % TL_PAGE_SIZE;
    for (unsigned i = 0; i < MAX_PAGES; i++, page -= TL_PAGE_SIZE) {
        Elf64_Ehdr header;
        if (!tl_page_read_carefully(&header, page, sizeof header)) return false;
        if (tl_after((const char *)header.e_ident, ELFMAG))
            return address - page < header.e_shoff && names_itself_vdso((const char *)page);
    }
    return false;
}

static uint32_t study(uint64_t address) {
    uint32_t target = tl_modules_classify(address);
    if ((target & 3) != TL_TARGET_LOST || target == TL_LOST_BY(TL_ESCAPE_CALLABLE) || tl_ring_is_confined())
        return target;
    if (target == TL_LOST_BY(TL_ESCAPE_GENERATED) && is_in_vdso(address))
        return TL_LOST_BY(TL_ESCAPE_CALLABLE);
    return tl_dispatch_target(address, true) ? TL_LOST_BY(TL_ESCAPE_DISPATCH) : target;
}

/* These two give a TL_TARGET_* with its cause. */
static uint32_t look_up(uint64_t address) {
    if (address >> TL_TARGET_ADDRESS_BITS) return study(address);
    uint32_t target = 0, vacancy = 0;
    if (tl_target_cache_find(address, &target, &vacancy)) return target;
    target = study(address);
    tl_target_cache_put(vacancy, address, target);
    return target;
}

/* Where a dispatch stub leads may differ each time. */
static uint32_t look_through(uint64_t address) {
    for (unsigned i = 0; address && i < MAX_DISPATCHES; i++) {
        uint32_t target = look_up(address);
        if (target != TL_LOST_BY(TL_ESCAPE_DISPATCH)) return target;
        address = tl_dispatch_target(address, false);
    }
    return TL_LOST_BY(TL_ESCAPE_GENERATED);
}

uint32_t tl_target_classify(uint64_t address) {
    uint32_t target = look_through(address);
    return target == TL_LOST_BY(TL_ESCAPE_CALLABLE) ? TL_TARGET_FOLLOWED : target & 3;
}

/* A coroutine's stack may end just above its first call. */
static bool has_arguments_in_reach(uint64_t sp) {
    uint64_t last = sp + sizeof sp + TL_CALLED_STACK_BYTES - 1;
    return last / TL_PAGE_SIZE == sp / TL_PAGE_SIZE ||
           (!tl_ring_is_confined() && tl_pages_are_readable((const void *)last, 1));
}

uint32_t tl_target_take(uint64_t address, uint64_t sp) {
    uint32_t target = look_through(address);
    if (target == TL_LOST_BY(TL_ESCAPE_CALLABLE) && has_arguments_in_reach(sp)) return TL_TARGET_CALLED;
    if ((target & 3) == TL_TARGET_LOST)
        tl_ring_send_record(&(struct tl_raw_event){
            .tag = TL_TAG(TL_SLOT_ESCAPE_CAUSE, target >> TL_ESCAPE_SHIFT), .words = {sp}});
    return target & 3;
}
