#include "guest/agent/intercepts/mlock.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"
#include "core/base/proc_lines.h"
#include "core/ring/pieces.h"
#include "core/ring/writer.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/tables.h"
#include "guest/agent/samples/timers.h"

#include <fcntl.h>

struct range {
    uintptr_t start, end;
};

struct visitor {
    void (*visit)(void *context, void *start, size_t size);
    void *context;
};

static uintptr_t mapping_start;

void tl_mlock_note_start(uintptr_t start) {
    mapping_start = start;
}

static void visit_image(struct visitor visitor) {
    uintptr_t start = mapping_start ? mapping_start : (uintptr_t)&tl_agent_header;
    visitor.visit(visitor.context, (void *)start, (uintptr_t)tl_agent_end() - start);
}

static void visit_area(void *visitor, const struct tl_area *area, uintptr_t bias) {
    (void)bias;
    ((struct visitor *)visitor)->visit(((struct visitor *)visitor)->context, area->start, area->size);
}

static void each_own_mapping(struct visitor visitor) {
    visit_image(visitor);
    tl_areas_each(visit_area, &visitor);
    tl_tables_each(visitor.visit, visitor.context);
    tl_timers_each_stack(visitor.visit, visitor.context);
    if (tl_ring_state->membership != TL_RING_OUTSIDE)
        tl_arena_each_mapping(&tl_ring_state->view, visitor.visit, visitor.context);
}

struct search {
    uintptr_t from;
    struct range lowest;
};

static void keep_lowest(void *context, void *start, size_t size) {
    struct search *search = context;
    struct range own = {(uintptr_t)start, TL_ROUND_UP((uintptr_t)start + size, tl_page_size())};
    if (own.end > search->from && own.start < search->lowest.start) search->lowest = own;
}

/* Locks the program's part of a mapping, and returns its size. The kernel may have merged one of ours with
 * it. */
static uint64_t take_mapping(struct range mapping, long flags) {
    uint64_t size = 0;
    for (uintptr_t at = mapping.start; at < mapping.end;) {
        struct search search = {at, {mapping.end, mapping.end}};
        each_own_mapping((struct visitor){keep_lowest, &search});
        uint64_t part = TL_MAX(search.lowest.start, at) - at;
        /* As for mlockall, a page that cannot be read is no failure. */
        if (part && flags) TL_SYSCALL(mlock2, (long)at, (long)part, flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
        size += part;
        at = search.lowest.end;
    }
    return size;
}

/* With no flags it only measures. */
static uint64_t take_mappings(long flags) {
    uint64_t size = 0;
    struct tl_proc_lines maps;
    tl_proc_lines_open(&maps, AT_FDCWD, "/proc/thread-self/maps");
    for (const char *line; (line = tl_proc_lines_next(&maps));) {
        uintptr_t start = tl_next_number(&line, 16), end = tl_next_number(&line, 16);
        if ((intptr_t)start >= 0)
            size += take_mapping((struct range){start, end}, flags); /* not [vsyscall] */
    }
    tl_proc_lines_close(&maps);
    return size;
}

/* mlockall has weighed the whole address space against the limit. */
static long lock_piecewise(long flags) {
    struct rlimit limit = {0};
    TL_SYSCALL(prlimit64, 0, RLIMIT_MEMLOCK, 0, (long)&limit);
    uint64_t size = take_mappings(0);
    if (!size || size > limit.rlim_cur) return -ENOMEM;
    TL_SYSCALL(munlockall, 0);
    take_mappings(flags);
    return flags & MCL_FUTURE ? TL_SYSCALL(mlockall, flags & ~MCL_CURRENT) : 0;
}

static void unlock(void *context, void *start, size_t size) {
    (void)context;
    TL_SYSCALL(munlock, (long)start, (long)size);
}

long tl_lock_all(long flags) {
    long result = TL_SYSCALL(mlockall, flags);
    if (!result) each_own_mapping((struct visitor){unlock, NULL});
    return result == -ENOMEM ? lock_piecewise(flags) : result;
}
