/* A tap is a routine that saves the program's registers at a probe and passes them to C. A module that uses
 * these routines defines tl_tap. */
#ifndef TL_GUEST_PATCH_TAP_H
#define TL_GUEST_PATCH_TAP_H

#include "core/ring/slot.h"
#include "guest/patch/apply.h"

/* Each processor defines struct tl_tap, the stack within such a routine, and how to read it. What C changes
 * there, the program gets. */
#ifdef __aarch64__
#include "guest/patch/aarch64/tap.h"
#else
#include "guest/patch/x86_64/tap.h"
#endif

/* It may use no vector register. */
void tl_tap(struct tl_tap *tap, enum tl_routine routine);

extern void (*const tl_tap_routines[TL_ROUTINES])(void);

static inline uint32_t tl_tap_kind(const struct tl_tap *tap) {
    return (uint32_t)tap->tag >> TL_SITE_BITS;
}

static inline uint32_t tl_tap_site(const struct tl_tap *tap) {
    return tap->tag & (TL_MAX_SITES - 1);
}

/* What the agent offers to an in-process profiler, which may want the functions that it has patched. */
struct tl_agent {
    /* Shows every probe of the agent's to `listener` from now on; NULL ends that. */
    void (*listen)(void (*listener)(struct tl_tap *tap, enum tl_routine routine));
    /* The TL_TARGET_* of an address. Safe in a probe. */
    uint32_t (*classify)(uint64_t address);
    void (*each_area)(void (*visit)(void *context, const struct tl_area *area, uintptr_t bias),
                      void *context);
    /* Lets the program's unwinder through an area that the agent has not mapped. */
    int (*adopt)(const struct tl_area *area);
};

#endif
