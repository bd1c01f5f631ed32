#include "code/plan/assembly.h"

#include "core/base/compiler.h"

#include <string.h>

void tl_assembly_start(struct tl_assembly *assembly, const struct tl_module *module) {
    *assembly = (struct tl_assembly){.module = module};
    tl_put(&assembly->area, &(struct tl_area_header){0}, sizeof(struct tl_area_header));
}

void tl_assembly_put_fixup(struct tl_assembly *assembly, enum tl_fixup_kind kind, uint64_t address) {
    TL_PUSH(&assembly->fixups, (struct tl_fixup){(uint32_t)assembly->area.size, kind, address});
    tl_put_u32(&assembly->area, 0);
    if (kind == TL_FIXUP_ADDRESS) tl_put_u32(&assembly->area, 0);
}

void tl_assembly_row(struct tl_assembly *assembly, uint64_t address, uint32_t depth) {
    struct tl_stub_row row = {(uint32_t)assembly->area.size, depth, address};
    if (assembly->rows.count && TL_LAST(&assembly->rows).offset == row.offset) assembly->rows.count--;
    TL_PUSH(&assembly->rows, row);
}

struct tl_edit tl_assembly_edit(const struct tl_assembly *assembly, uint64_t address, const uint8_t *bytes,
                                uint8_t size, uint32_t stub) {
    struct tl_edit edit = {.address = address, .stub = stub, .size = size};
    size_t available = 0;
    const uint8_t *before = tl_module_bytes(assembly->module, address, &available);
    memcpy(edit.before, before, TL_MIN(size, available));
    memcpy(edit.after, bytes, size);
    return edit;
}
