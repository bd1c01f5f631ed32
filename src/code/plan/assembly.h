/* Gathers the parts of a plan, and writes it out. */
#ifndef TL_CODE_PLAN_ASSEMBLY_H
#define TL_CODE_PLAN_ASSEMBLY_H

#include "code/symbols/module.h"
#include "core/base/buffer.h"
#include "core/protocol/plan.h"
#include "core/unwind/eh_frame.h"

/* From `offset` on, the stub stands for the instruction at `address`, with `depth` more bytes on the stack.
 */
struct tl_stub_row {
    uint32_t offset, depth;
    uint64_t address;
};

struct tl_assembly {
    const struct tl_module *module;
    struct tl_buffer area;
    TL_ARRAY(struct tl_fixup) fixups;
    TL_ARRAY(struct tl_edit) islands, patch_points;
    TL_ARRAY(struct tl_watched) watched;
    TL_ARRAY(struct tl_undo) undos;
    TL_ARRAY(struct tl_stub_row) rows;
    const struct tl_eh_frame *unindexed; /* the module's records, if the plan is to have an index of them */
};

void tl_assembly_start(struct tl_assembly *assembly, const struct tl_module *module);
/* Puts a field that the guest fills. */
void tl_assembly_put_fixup(struct tl_assembly *assembly, enum tl_fixup_kind kind, uint64_t address);
/* Describes the code that is put next. */
void tl_assembly_row(struct tl_assembly *assembly, uint64_t address, uint32_t depth);
struct tl_edit tl_assembly_edit(const struct tl_assembly *assembly, uint64_t address, const uint8_t *bytes,
                                uint8_t size, uint32_t stub);

/* Writes out the plan and releases the assembly. Free the plan with tl_free. In serialize.c. */
struct tl_plan *tl_assembly_finish(struct tl_assembly *assembly);

/* Appends .eh_frame and .eh_frame_hdr for the rows, and returns the offset of the latter. In unwind_table.c.
 */
uint32_t tl_assembly_put_unwind_table(struct tl_assembly *assembly);

#endif
