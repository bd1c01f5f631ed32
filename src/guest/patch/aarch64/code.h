/* See guest/patch/code.h. */
#ifndef TL_GUEST_PATCH_AARCH64_CODE_H
#define TL_GUEST_PATCH_AARCH64_CODE_H

#include <linux/membarrier.h>

#define TL_STUB_REACH (128UL << 20)
#define TL_PROT_BTI 0x10

/* In tap.S. */
extern struct tl_processor {
    uint32_t has_sve; /* routine.inc reads this */
    uint32_t has_bti;
    uint32_t page_size; /* 0 until it has been studied */
} tl_processor __attribute__((visibility("hidden")));

/* Without the C library, which may not have started. The kernel answers for these registers. */
static inline void tl_code_study_processor(void) {
    if (tl_processor.page_size) return;
    uint64_t features[2];
    __asm__ volatile("mrs %0, id_aa64pfr0_el1\n\tmrs %1, id_aa64pfr1_el1"
                     : "=r"(features[0]), "=r"(features[1]));
    tl_processor = (struct tl_processor){features[0] >> 32 & 15, features[1] & 15, (uint32_t)tl_page_size()};
}

static inline uint32_t tl_code_page_size(void) {
    return tl_processor.page_size;
}

static inline uint32_t tl_code_protection(const struct tl_plan *plan) {
    return PROT_READ | PROT_EXEC | (plan->guards_branches && tl_processor.has_bti ? TL_PROT_BTI : 0);
}

/* The other instruction that is aimed is a `b`. */
static inline bool tl_code_is_adrp(const uint8_t *field) {
    return field[3] >> 7;
}

/* An adrp reaches 4 GiB, so mostly just the two ends of each branch count. */
static inline struct tl_window tl_code_to_reach(const struct tl_plan *plan) {
    const uint64_t further = (1ULL << 32) - 2 * TL_STUB_REACH;
    uint64_t low = plan->high, high = TL_MAX(plan->high, plan->low + further) - further;
    for (const struct tl_edit *edit = tl_plan_edits(plan); edit < tl_plan_edits(plan) + plan->edit_count;
         edit++) {
        low = TL_MIN(low, edit->address);
        high = TL_MAX(high, edit->address + edit->size);
    }
    const struct tl_fixup *fixups = tl_plan_fixups(plan);
    for (const struct tl_fixup *fixup = fixups; fixup < fixups + plan->fixup_count; fixup++) {
        if (fixup->kind != TL_FIXUP_DISTANCE || tl_code_is_adrp(tl_plan_area(plan) + fixup->offset)) continue;
        low = TL_MIN(low, fixup->address);
        high = TL_MAX(high, fixup->address + sizeof(uint32_t));
    }
    return (struct tl_window){TL_MIN(low, high), high - TL_MIN(low, high)};
}

/* tl_code_to_reach covers every branch, so this is about adrp. */
static inline bool tl_code_reaches(uintptr_t place, uintptr_t to) {
    int64_t half = (int64_t)((to & -4096UL) - (place & -4096UL)) / 2;
    return half == (int32_t)half;
}

static inline void tl_code_aim(uint8_t *field, uintptr_t place, uintptr_t to) {
    uint32_t word, pages = (uint32_t)((to >> 12) - (place >> 12));
    __builtin_memcpy(&word, field, sizeof word);
    if (tl_code_is_adrp(field))
        word |= (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
    else
        word |= (uint32_t)((to - place) >> 2 & 0x3ffffff);
    __builtin_memcpy(field, &word, sizeof word);
}

static inline void tl_code_flush(uintptr_t address, size_t size) {
    uint64_t caches;
    __asm__ volatile("mrs %0, ctr_el0" : "=r"(caches));
    uintptr_t line = 4UL << TL_MIN(caches & 15, caches >> 16 & 15);
    for (uintptr_t at = address & -line; at < address + size; at += line)
        __asm__ volatile("dc cvau, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
    for (uintptr_t at = address & -line; at < address + size; at += line)
        __asm__ volatile("ic ivau, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb ish\n\tisb" : : : "memory");
}

/* An edit is always one instruction. */
static inline void tl_code_store(uintptr_t address, const uint8_t *bytes, size_t size) {
    uint32_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    *(volatile uint32_t *)address = word;
    tl_code_flush(address, size);
}

static inline void tl_code_tell_threads(void) {
    if (TL_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) &&
        !TL_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0))
        TL_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

#endif
