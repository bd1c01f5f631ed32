#include "guest/agent/targets.h"

#include "core/base/bare_text.h"
#include "core/base/cpu.h"
#include "core/protocol/plan.h"
#include "core/ring/escape.h"
#include "core/ring/fixed_state.h"
#include "guest/agent/dispatch.h"
#include "guest/agent/modules.h"
#include "guest/agent/pages.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_PROBES = 16, MAX_DISPATCHES = 4, ADDRESS_BITS = 49, CAUSE_SHIFT = ADDRESS_BITS + 2 };

_Static_assert(TL_PLAIN_ROUTINE == TL_ROUTINE_EVENT && TL_IF_PENDING_ROUTINE == TL_ROUTINE_IF_PENDING,
               "routines.S calls them by number");

_Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];
static atomic_bool any_known;

TL_USES_CRC static uint32_t home_of(uint64_t address) {
    return (uint32_t)tl_crc32c_word(0, address);
}

static bool names_itself_vdso(const char *image) {
    for (const char *at = image; at < image + TL_PAGE_SIZE - sizeof "linux-vdso"; at++)
        if (tl_after(at, "linux-vdso")) return true;
    return false;
}

/* By its header, as an injected agent has no auxiliary vector, and the program may have no /proc. */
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
    if (address >> ADDRESS_BITS) return study(address);
    uint32_t home = home_of(address);
    uint32_t vacancy = home;
    for (uint32_t i = home; i != home + MAX_PROBES; i++) {
        uint64_t known = atomic_load(&tl_known_targets[i % TL_KNOWN_TARGETS]);
        uint32_t cause = (uint32_t)(known >> CAUSE_SHIFT);
        if ((known >> 2) % (1ULL << ADDRESS_BITS) == address)
            return cause ? TL_LOST_BY(cause - 1) : known & 3;
        if (known) continue;
        vacancy = i;
        break;
    }
    uint32_t target = study(address);
    uint64_t cause = (target & 3) == TL_TARGET_LOST ? (target >> TL_ESCAPE_SHIFT) + 1 : 0;
    atomic_store(&any_known, true);
    atomic_store(&tl_known_targets[vacancy % TL_KNOWN_TARGETS],
                 cause << CAUSE_SHIFT | address << 2 | (target & 3));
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

void tl_targets_forget(void) {
    if (!atomic_exchange(&any_known, false)) return;
    for (uint32_t i = 0; i < TL_KNOWN_TARGETS; i++)
        if (atomic_load_explicit(&tl_known_targets[i], memory_order_relaxed))
            atomic_store(&tl_known_targets[i], 0);
}
