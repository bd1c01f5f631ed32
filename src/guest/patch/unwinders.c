#include "guest/patch/unwinders.h"

#include <link.h>

void tl_area_describe(const struct tl_area *area, void *found) {
    struct found_object {
        uint64_t flags;
        void *start, *end, *link_map, *eh_frame_hdr;
    };
    *(struct found_object *)found =
        (struct found_object){.start = area->start,
                              .end = area->start + area->size,
                              .eh_frame_hdr = area->start + area->eh_frame_hdr_offset};
}

/* The address is the first word of libgcc's data, and the third of LLVM's. Both keep them on the stack. */
static const struct tl_area *sought_area(const struct tl_area *(*find)(uintptr_t address),
                                         const struct tl_module_visit *visit, uint64_t sp) {
    enum { WITHIN_CALLERS = 4096 };
    const uint64_t *words = (const uint64_t *)visit->data;
    if (visit->size - sizeof(struct dl_phdr_info) > sizeof(struct dl_phdr_info) ||
        visit->data - sp > WITHIN_CALLERS || visit->data % sizeof *words)
        return NULL;
    const struct tl_area *area = find(words[0]);
    return area ? area : find(words[2]);
}

void tl_areas_stand_in(const struct tl_area *(*find)(uintptr_t address), struct tl_module_visit *visit,
                       uint64_t sp) {
    const struct tl_area *area = sought_area(find, visit, sp);
    if (!area) return;
    /* Made-up modules to show an unwinder. Callbacks run under the loader's lock; there are several modules
     * for those of signal handlers, which nest. */
    static struct module {
        struct dl_phdr_info info;
        Elf64_Phdr segments[2];
    } modules[4];
    static _Atomic unsigned used;
    struct module *module = &modules[used++ % (sizeof modules / sizeof *modules)];
    module->segments[0] = (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = area->size};
    module->segments[1] = (Elf64_Phdr){.p_type = PT_GNU_EH_FRAME,
                                       .p_vaddr = area->eh_frame_hdr_offset,
                                       .p_memsz = area->size - area->eh_frame_hdr_offset};
    module->info =
        (struct dl_phdr_info){(uintptr_t)area->start, "[tickline]", module->segments, .dlpi_phnum = 2};
    /* Without the counts of loads and unloads, libgcc keeps no pointer to it. */
    *visit = (struct tl_module_visit){(uintptr_t)&module->info, offsetof(struct dl_phdr_info, dlpi_adds),
                                      visit->data};
}
