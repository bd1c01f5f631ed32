#include "agent/pages.h"

#include "base/syscall.h"

#include <errno.h>
#include <stdatomic.h>

enum { SLOTS = 1024, STAMP_BITS = 29, LIFETIME_SHIFT = 23 };

/* A page's number above a stamp, which every change and the passing of time move on. */
static _Atomic uint64_t readable[SLOTS];
static _Atomic uint64_t changes;
static atomic_uint changing;
static atomic_bool sees_changes;

/* The kernel copies the set before it looks at the request, which we make an invalid one. */
static bool ask_kernel(uintptr_t page) {
    return TL_SYSCALL(rt_sigprocmask, -1, (long)page, 0, sizeof(uint64_t)) == -EINVAL;
}

bool tl_page_is_readable(uintptr_t page, uint64_t now) {
    uint64_t number = page / TL_PAGE_SIZE;
    if (!sees_changes || changing || number >> (64 - STAMP_BITS)) return ask_kernel(page);
    /* Taken before asking, so that a change meanwhile outdates the answer. */
    uint64_t entry = number << STAMP_BITS | (changes + (now >> LIFETIME_SHIFT)) % (1U << STAMP_BITS);
    _Atomic uint64_t *slot = &readable[number % SLOTS];
    if (atomic_load_explicit(slot, memory_order_relaxed) == entry) return true;
    if (!ask_kernel(page)) return false;
    atomic_store_explicit(slot, entry, memory_order_relaxed);
    return true;
}

void tl_pages_forget(void) {
    changes++;
}

void tl_pages_begin_change(void) {
    changing++;
    sees_changes = true;
}

void tl_pages_end_change(void) {
    tl_pages_forget();
    changing--;
}

bool tl_system_call_changes_pages(long number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap || number == SYS_mprotect ||
           number == SYS_pkey_mprotect || number == SYS_madvise || number == SYS_brk || number == SYS_shmdt ||
           number == SYS_ftruncate;
}
