#include "guest/agent/process/pages.h"

#include "core/base/compiler.h"
#include "core/base/proc_lines.h"
#include "core/base/syscall.h"
#include "core/format/tick/span_encoder.h"
#include "core/protocol/plan.h"
#include "core/ring/claim.h"
#include "core/ring/writer.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/module_table.h"
#include "guest/agent/process/tables.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/uio.h>

enum { SLOTS = 1024, STAMP_BITS = 29, LIFETIME_SHIFT = 23, STRETCH_SHIFT = 16, STRETCHES = 1 << 20 };

/* A change is a call that may take pages away. `changes` counts those that have begun or ended in its high
 * half, and those under way in its low half. */
#define ONE_CHANGE (1ULL << 32)

static struct tl_arena *arena;
static bool may_copy;
static _Atomic uint64_t changes;
/* The pages found readable: each is a page's number above a stamp, which every change and the passing of time
 * move on. */
static _Atomic uint64_t readable[SLOTS];
static _Atomic enum { BARRIER_UNTRIED, BARRIER_READY, BARRIER_LACKING } barrier = BARRIER_LACKING;
static atomic_bool has_direct_readers;
/* A bit for each stretch of addresses, and its aliases, where a file has been mapped. Another process may
 * shorten a file unseen. */
static _Atomic uint64_t *files;

/* Copies within an rseq section. False if `*word` is not `expected`, or if the kernel has aborted the
 * section. */
bool tl_copy_in_section(void *to, const void *from, size_t size, const _Atomic uint64_t *word,
                        uint64_t expected, void *rseq_cs);

static bool may_be_file(uint64_t address) {
    uint64_t stretch = (address >> STRETCH_SHIFT) % STRETCHES;
    return files[stretch / 64] >> stretch % 64 & 1;
}

static void note_file(uint64_t start, uint64_t size) {
    uint64_t first = start >> STRETCH_SHIFT,
             last = TL_MIN((start + size - 1) >> STRETCH_SHIFT, first + STRETCHES);
    for (uint64_t stretch = first; stretch <= last; stretch++)
        files[stretch % STRETCHES / 64] |= 1ULL << stretch % 64;
}

/* Notes the files that were mapped before the agent came. False if /proc does not list them. */
static bool note_earlier_files(void) {
    struct tl_proc_lines maps;
    bool has_any = false;
    tl_proc_lines_open(&maps, AT_FDCWD, "/proc/thread-self/maps");
    for (const char *line; (line = tl_proc_lines_next(&maps)); has_any = true) {
        uint64_t start = tl_next_number(&line, 16), end = tl_next_number(&line, 16), inode = 0;
        for (int field = 0; field < 4; field++)
            inode = tl_next_number(&line, 16); /* after the offset and device */
        if (inode) note_file(start, end - start);
    }
    tl_proc_lines_close(&maps);
    return has_any;
}

/* With other threads about, this takes some milliseconds. */
static void register_barrier(void) {
    barrier = TL_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ, 0, 0) ? BARRIER_LACKING
                                                                                           : BARRIER_READY;
}

void tl_pages_start(const struct tl_arena_view *view) {
    arena = view->arena;
    may_copy = arena->may_copy_memory;
    if (!(arena->wraps & TL_WRAP_PAGES) || !arena->may_use_barriers) return;
    files = tl_table_map(STRETCHES / 8);
    if (!files) return;
    if (!tl_agent_is_injected())
        register_barrier();
    else if (note_earlier_files())
        barrier = BARRIER_UNTRIED;
}

/* Whether the page is readable. rt_sigprocmask copies its set before it looks at the request, which we make
 * an invalid one. */
static bool ask_kernel(uintptr_t page) {
    return page && TL_SYSCALL(rt_sigprocmask, -1, (long)page, 0, sizeof(uint64_t)) == -EINVAL;
}

bool tl_pages_are_readable(const void *start, size_t size) {
    for (uintptr_t page = (uintptr_t)start & -(uintptr_t)TL_PAGE_SIZE; page < (uintptr_t)start + size;
         page += TL_PAGE_SIZE)
        if (!ask_kernel(page)) return false;
    return (uintptr_t)start + size >= size;
}

static bool admit(uintptr_t page, uint64_t now) {
    if (barrier == BARRIER_UNTRIED) {
        register_barrier();
        tl_ring_write_pause(TL_PAUSE_HOOKING, now);
    }
    if (barrier != BARRIER_READY || arena->pages_change_unseen) return false;
    if (may_be_file(page) && !tl_modules_find(page, &(struct tl_loaded_module){0})) return false;
    /* Sequentially consistent, as is tl_pages_begin_change: one of the two sees the other. */
    has_direct_readers = true;
    return ask_kernel(page);
}

bool tl_page_read_directly(void *to, uintptr_t address, size_t size, uint64_t now) {
    /* Taken before asking, so that a change meanwhile outdates the answer. */
    uint64_t seen = changes, number = address / TL_PAGE_SIZE;
    void *rseq_cs = tl_claim_rseq_cs();
    if (!seen || seen % ONE_CHANGE || !rseq_cs || number >> (64 - STAMP_BITS)) return false;
    uint64_t entry =
        number << STAMP_BITS | (seen / ONE_CHANGE + (now >> LIFETIME_SHIFT)) % (1U << STAMP_BITS);
    _Atomic uint64_t *slot = &readable[number % SLOTS];
    if (*slot != entry) {
        if (!admit(number * TL_PAGE_SIZE, now)) return false;
        *slot = entry;
    }
    return tl_copy_in_section(to, (const void *)address, size, &changes, seen, rseq_cs);
}

void tl_pages_count_slow_reading(void) {
    enum { NOTABLE = 10000 }; /* about 10 ms */
    static _Atomic uint32_t count;
    if (count < NOTABLE && ++count == NOTABLE) tl_arena_note_slow_path(arena, TL_SLOW_VALUES);
}

/* Unlike process_vm_readv, this would read a page that the program has protected. */
static bool read_through_proc(void *to, uintptr_t address, size_t size) {
    if (!tl_pages_are_readable((const void *)address, size)) return false;
    long fd = TL_SYSCALL(openat, AT_FDCWD, (long)"/proc/self/mem", O_RDONLY | O_CLOEXEC);
    long copied = TL_SYSCALL(pread64, fd, (long)to, (long)size, (long)address);
    TL_SYSCALL(close, fd);
    return copied == (long)size;
}

bool tl_page_read_carefully(void *to, uintptr_t address, size_t size) {
    long copied = may_copy
                      ? TL_SYSCALL(process_vm_readv, TL_SYSCALL(gettid, 0), (long)&(struct iovec){to, size},
                                   1, (long)&(struct iovec){(void *)address, size}, 1, 0)
                      : -ENOSYS;
    return copied == (long)size || (copied != -EFAULT && read_through_proc(to, address, size));
}

void tl_pages_begin_change(void) {
    changes += ONE_CHANGE + 1;
    /* Installing a seccomp filter counts as a change that never ends. */
    if (has_direct_readers && !tl_ring_is_confined())
        TL_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ, 0, 0);
}

void tl_pages_end_change(void) {
    changes += ONE_CHANGE - 1;
}

bool tl_system_call_changes_pages(long number) {
    return files && tl_call_changes_pages(number);
}

void tl_pages_note_result(long number, const long *arguments, long result) {
    if (!files || tl_syscall_failed(result)) return;
    if (number == SYS_mmap && !(arguments[3] & MAP_ANONYMOUS))
        note_file((uint64_t)result, (uint64_t)arguments[1]);
    if (number == SYS_mremap && may_be_file((uint64_t)arguments[0]))
        note_file((uint64_t)result, (uint64_t)arguments[2]);
    /* From now on a thread can lose a page with no system call. */
    if (number == SYS_pkey_mprotect) tl_pages_begin_change();
}
