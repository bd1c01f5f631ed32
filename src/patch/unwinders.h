/* Shows areas to the program's own unwinder, so that exceptions and backtraces get through stubs. */
#ifndef TL_PATCH_UNWINDERS_H
#define TL_PATCH_UNWINDERS_H

#include "patch/apply.h"

/* For TL_CALLOUT_FIND_OBJECT: fills in glibc's struct dl_find_object. */
void tl_area_describe(const struct tl_area *area, void *found);

/* The arguments of a callback of dl_iterate_phdr. */
struct tl_module_visit {
    uint64_t info, size, data;
};

/* For TL_CALLOUT_VISIT_MODULE: the address that the unwinder is looking for, or 0. */
uint64_t tl_sought_address(const struct tl_module_visit *visit, uint64_t sp);
/* Has the callback see the area in place of the module. */
void tl_area_stand_in(const struct tl_area *area, struct tl_module_visit *visit);

#endif
