#include "guest/patch/apply.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"
#include "core/base/search.h"
#include "guest/patch/code.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum { SEARCH_STEP = 1 << 20 };

static uintptr_t page_of(uintptr_t address) {
    return address & -(uintptr_t)tl_code_page_size();
}

static long map_at(uintptr_t address, size_t size) {
    long flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0);
    return TL_SYSCALL(mmap, (long)address, (long)size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

/* The highest or lowest free place between two addresses, give or take. */
static uint8_t *map_between(uintptr_t floor, uintptr_t ceiling, size_t size, bool highest) {
    for (uintptr_t step = size; ceiling >= floor + step; step = TL_MAX(size, TL_MIN(2 * step, SEARCH_STEP))) {
        uintptr_t place = highest ? (ceiling -= step) : (floor += step) - size;
        long result = map_at(place, size);
        if ((uintptr_t)result == place) return (uint8_t *)result;
        if (!tl_syscall_failed(result))
            TL_SYSCALL(munmap, result, (long)size); /* emulators take the address as a hint */
        else if (result != -EEXIST)
            break;
    }
    return NULL;
}

/* Above the module is the last choice. An executable's heap grows up from the near end of that, and the stack
 * may grow down into a library's far end. */
static uint8_t *map_near(uintptr_t low, uintptr_t high, size_t size) {
    uintptr_t floor = high > TL_STUB_REACH + SEARCH_STEP ? high - TL_STUB_REACH : SEARCH_STEP;
    uintptr_t ceiling = low + TL_STUB_REACH;
    long anywhere = map_at(0, size);
    if (tl_syscall_failed(anywhere)) return NULL;
    if ((uintptr_t)anywhere >= floor && (uintptr_t)anywhere + size <= ceiling) return (uint8_t *)anywhere;
    TL_SYSCALL(munmap, anywhere, (long)size);
    uint8_t *below = map_between(floor, low, size, true);
    return below ? below : map_between(high, ceiling, size, low < (uintptr_t)anywhere);
}

static bool code_is_as_planned(const struct tl_plan *plan, uintptr_t bias) {
    const struct tl_edit *edits = tl_plan_edits(plan);
    for (const struct tl_edit *edit = edits; edit < edits + plan->edit_count; edit++)
        for (unsigned i = 0; i < edit->size; i++)
            if (((const uint8_t *)(bias + edit->address))[i] != edit->before[i]) return false;
    return true;
}

/* False if an operand points so far outside the module that the area is out of its reach. */
static bool fix_up(const struct tl_plan *plan, uintptr_t bias, uint8_t *area) {
    const struct tl_fixup *fixups = tl_plan_fixups(plan);
    for (const struct tl_fixup *fixup = fixups; fixup < fixups + plan->fixup_count; fixup++) {
        uint8_t *field = area + fixup->offset;
        uint64_t address = bias + fixup->address;
        if (fixup->kind == TL_FIXUP_ADDRESS)
            __builtin_memcpy(field, &address, sizeof address);
        else if (tl_code_reaches((uintptr_t)field, address))
            tl_code_aim(field, (uintptr_t)field, address);
        else
            return false;
    }
    return true;
}

int tl_patch_prepare(const struct tl_plan *plan, uintptr_t bias, void (*const routines[TL_ROUTINES])(void),
                     struct tl_area *area) {
    if (!code_is_as_planned(plan, bias)) return -ESTALE;
    tl_code_study_processor();
    uint32_t size = TL_ROUND_UP(plan->area_size, tl_code_page_size());
    struct tl_window near = tl_code_to_reach(plan);
    uint8_t *start = map_near(page_of(bias + near.address),
                              TL_ROUND_UP(bias + near.address + near.size, tl_code_page_size()), size);
    if (!start) return -ENOMEM;
    tl_pages_unlock(start, size);
    *area = (struct tl_area){start,
                             size,
                             plan->eh_frame_hdr_offset,
                             plan->watched_offset,
                             plan->watched_count,
                             plan->undo_offset,
                             plan->undo_count,
                             tl_code_protection(plan),
                             0};
    __builtin_memcpy(start, tl_plan_area(plan), plan->area_size);
    __builtin_memcpy(start, (const void *)routines, TL_ROUTINES * sizeof *routines);
    int result = fix_up(plan, bias, start) ? 0 : -ERANGE;
    tl_code_flush((uintptr_t)start, plan->area_size);
    if (plan->running) tl_code_tell_threads();
    if (!result) result = (int)TL_SYSCALL(mprotect, (long)start, size, PROT_READ | PROT_EXEC);
    if (result) tl_area_unmap(area);
    return result;
}

/* Tests the page by having the kernel change a word by nothing. */
static bool is_writable(uintptr_t address) {
    uint32_t unwatched = 0;
    return TL_SYSCALL(futex, (long)&unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0, (long)address,
                      FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

/* A program that patches itself must still be able to afterwards. */
static bool has_writable_code(const struct tl_plan *plan, uintptr_t bias) {
    const struct tl_window *windows = tl_plan_windows(plan);
    for (const struct tl_window *window = windows; window < windows + plan->window_count; window++)
        for (uint64_t offset = 0; offset < window->size; offset += tl_code_page_size())
            if (is_writable(bias + window->address + offset)) return true;
    return false;
}

static int protect_windows(const struct tl_plan *plan, uintptr_t bias, long more) {
    const struct tl_window *windows = tl_plan_windows(plan);
    long failure = 0;
    for (const struct tl_window *window = windows; window < windows + plan->window_count; window++) {
        uintptr_t start = bias + window->address;
        long result =
            TL_SYSCALL(mprotect, (long)page_of(start), (long)(start + window->size - page_of(start)),
                       tl_code_protection(plan) | more);
        if (result) failure = result;
    }
    return (int)failure;
}

struct tl_edit tl_edit_as_made(const struct tl_edit *edit, uintptr_t bias, const struct tl_area *area) {
    struct tl_edit made = *edit;
    size_t field = made.size - sizeof(uint32_t);
    if (made.stub)
        tl_code_aim(made.after + field, bias + made.address + field, (uintptr_t)area->start + made.stub);
    return made;
}

int tl_patch_commit(const struct tl_plan *plan, uintptr_t bias, const struct tl_area *area,
                    bool may_be_writable) {
    bool stays_writable = may_be_writable && has_writable_code(plan, bias);
    int result = protect_windows(plan, bias, PROT_WRITE);
    const struct tl_edit *edits = tl_plan_edits(plan);
    for (const struct tl_edit *edit = edits; !result && edit < edits + plan->edit_count; edit++) {
        struct tl_edit made = tl_edit_as_made(edit, bias, area);
        tl_code_store(bias + made.address, made.after, made.size);
    }
    if (!stays_writable) protect_windows(plan, bias, 0);
    if (plan->running) tl_code_tell_threads();
    return result;
}

int tl_patch_revert(const struct tl_plan *plan, uintptr_t bias, bool keep_islands, bool may_be_writable) {
    bool stays_writable = may_be_writable && has_writable_code(plan, bias);
    int result = protect_windows(plan, bias, PROT_WRITE);
    const struct tl_edit *edits = tl_plan_edits(plan);
    for (const struct tl_edit *edit = edits + plan->edit_count; !result && edit-- > edits;)
        if (!edit->is_island || !keep_islands) tl_code_store(bias + edit->address, edit->before, edit->size);
    if (!stays_writable) protect_windows(plan, bias, 0);
    if (plan->running) tl_code_tell_threads();
    return result;
}

void tl_area_set_routines(const struct tl_area *area, void (*const routines[TL_ROUTINES])(void)) {
    if (TL_SYSCALL(mprotect, (long)area->start, 1, PROT_READ | PROT_WRITE | PROT_EXEC)) return;
    for (int i = 0; i < TL_ROUTINES; i++) ((void (*volatile *)(void))area->start)[i] = routines[i];
    TL_SYSCALL(mprotect, (long)area->start, 1, PROT_READ | PROT_EXEC);
}

void tl_area_unmap(const struct tl_area *area) {
    TL_SYSCALL(munmap, (long)area->start, area->size);
}

const struct tl_watched *tl_area_watched(const struct tl_area *area, uint64_t address) {
    const struct tl_watched *watched = (const struct tl_watched *)(area->start + area->watched_offset);
    size_t after = TL_FIRST_WHERE(i, area->watched_count, watched[i].address > address);
    return after && address - watched[after - 1].address < watched[after - 1].size ? &watched[after - 1]
                                                                                   : NULL;
}

bool tl_area_target(const struct tl_area *area, uint64_t address, uint32_t *target) {
    const struct tl_watched *watched = tl_area_watched(area, address);
    if (!watched) return false;
    /* Code without symbols may have several entries. */
    bool is_entry = address == watched->address || watched->target == TL_TARGET_FOLLOWED;
    *target = is_entry ? watched->target : TL_TARGET_INSIDE;
    return true;
}

/* Keeps one page open for writing at a time. */
struct open_page {
    uintptr_t start; /* 0 if none */
    long protection;
    bool stays_writable;
};

static bool open_page(struct open_page *page, uintptr_t address) {
    uintptr_t start = page_of(address);
    if (start == page->start) return true;
    if (page->start && !page->stays_writable) TL_SYSCALL(mprotect, (long)page->start, 1, page->protection);
    *page = (struct open_page){start, page->protection, start && is_writable(start)};
    if (start && TL_SYSCALL(mprotect, (long)start, 1, page->protection | PROT_WRITE)) page->start = 0;
    return page->start;
}

void tl_area_undo(const struct tl_area *area, uintptr_t bias, bool (*is_off)(uint32_t site)) {
    const struct tl_undo *undos = (const struct tl_undo *)(area->start + area->undo_offset);
    struct open_page pages[2] = {{.protection = area->code_protection},
                                 {.protection = PROT_READ | PROT_EXEC}};
    for (const struct tl_undo *undo = undos; undo < undos + area->undo_count; undo++) {
        if (!is_off(undo->site)) continue;
        const uint8_t *code =
            (const uint8_t *)(undo->place + (undo->is_in_area ? (uintptr_t)area->start : bias));
        bool is_done = true;
        for (unsigned i = 0; i < undo->size; i++) is_done &= code[i] == undo->bytes[i];
        if (is_done) continue;
        if (!open_page(&pages[undo->is_in_area], (uintptr_t)code)) break;
        tl_code_store((uintptr_t)code, undo->bytes, undo->size);
    }
    open_page(&pages[0], 0);
    open_page(&pages[1], 0);
}
