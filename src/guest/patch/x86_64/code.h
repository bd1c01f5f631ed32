/* See guest/patch/code.h. */
#ifndef TL_GUEST_PATCH_X86_64_CODE_H
#define TL_GUEST_PATCH_X86_64_CODE_H

/* Less than a 32-bit distance, to leave room for operands that point a little outside the module. */
#define TL_STUB_REACH 0x7f000000UL

static inline void tl_code_study_processor(void) {}

static inline uint32_t tl_code_page_size(void) {
    return TL_MAX_PAGE_SIZE;
}

static inline uint32_t tl_code_protection(const struct tl_plan *plan) {
    (void)plan;
    return PROT_READ | PROT_EXEC;
}

static inline struct tl_window tl_code_to_reach(const struct tl_plan *plan) {
    return (struct tl_window){plan->low, plan->high - plan->low};
}

static inline bool tl_code_reaches(uintptr_t place, uintptr_t to) {
    int64_t distance = (int64_t)(to - place - sizeof(int32_t));
    return distance == (int32_t)distance;
}

static inline void tl_code_aim(uint8_t *field, uintptr_t place, uintptr_t to) {
    uint32_t distance = (uint32_t)(to - place - sizeof distance);
    __builtin_memcpy(field, &distance, sizeof distance);
}

/* Another thread sees all of a store within one cache line, or none of it. Plans for running code have no
 * other kind of edit. */
static inline void tl_code_store(uintptr_t address, const uint8_t *bytes, size_t size) {
    enum { CACHE_LINE = 64 };
    typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;
    uintptr_t word = TL_MIN(address, (address | (CACHE_LINE - 1)) + 1 - sizeof(loose_word));
    if (address + size > word + sizeof(loose_word)) {
        __builtin_memcpy((void *)address, bytes, size);
        return;
    }
    uint64_t value = *(volatile loose_word *)word;
    __builtin_memcpy((uint8_t *)&value + (address - word), bytes, size);
    *(volatile loose_word *)word = value;
}

static inline void tl_code_flush(uintptr_t address, size_t size) {
    (void)address;
    (void)size;
}

static inline void tl_code_tell_threads(void) {}

#endif
