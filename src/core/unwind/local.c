#include "core/unwind/local.h"

#include <dlfcn.h>

static struct tl_region up_to(uintptr_t address, const void *end) {
    return (struct tl_region){(const uint8_t *)address, (uintptr_t)end - address, address};
}

bool tl_unwind_find_local(void *context, uint64_t address, struct tl_unwind_module *module) {
    (void)context;
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) || !found.dlfo_eh_frame) return true;
    /* Where a program's segments are not adjacent, the mapping that is found holds just its code. */
    const void *end = found.dlfo_eh_frame < found.dlfo_map_end ? found.dlfo_map_end : (void *)INTPTR_MAX;
    uint64_t records = tl_eh_frame_read_header(&module->frame, up_to((uintptr_t)found.dlfo_eh_frame, end));
    if (records && module->frame.index_count) module->frame.records = up_to(records, end);
    return true;
}
