/* Shows areas to the program's own unwinder, so that exceptions and backtraces get through stubs. */
#ifndef TL_GUEST_PATCH_UNWINDERS_H
#define TL_GUEST_PATCH_UNWINDERS_H

#include "guest/patch/apply.h"

/* For TL_INTERCEPT_FIND_OBJECT: fills in glibc's struct dl_find_object. */
void tl_area_describe(const struct tl_area *area, void *found);

/* The arguments of a callback of dl_iterate_phdr. */
struct tl_module_visit {
    uint64_t info, size, data;
};

/* For TL_INTERCEPT_VISIT_MODULE: if the unwinder looks for an address in an area, has it see that area in
 * place of the module. `find` gives the area that holds an address, or NULL. */
void tl_areas_stand_in(const struct tl_area *(*find)(uintptr_t address), struct tl_module_visit *visit,
                       uint64_t sp);

#endif
