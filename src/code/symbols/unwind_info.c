#include "code/symbols/unwind_info.h"

#include "code/symbols/private.h"
#include "core/unwind/row.h"

/* Whether things stand as a call leaves them. */
static bool is_as_on_entry(const struct tl_module *module, const struct tl_row *row) {
    const struct tl_rule *returns = &row->registers[row->return_register];
    if (row->cfa.kind != TL_RULE_REGISTER) return false;
    if (module->machine == EM_AARCH64)
        return row->cfa.base == TL_AARCH64_SP && row->cfa.offset == 0 && returns->kind == TL_RULE_SAME;
    return row->cfa.base == TL_X86_64_SP && row->cfa.offset == 8 && returns->kind == TL_RULE_AT_OFFSET &&
           returns->offset == -8;
}

enum tl_frame_state tl_module_frame_state(struct tl_module *module, uint64_t address) {
    struct tl_fde fde;
    struct tl_row row;
    if (!tl_eh_frame_find(tl_module_eh_frame(module), address, &fde) || !tl_fde_row(&fde, address, &row))
        return TL_FRAME_UNKNOWN;
    if (row.registers[row.return_register].kind == TL_RULE_UNDEFINED) return TL_FRAME_OUTERMOST;
    return is_as_on_entry(module, &row) ? TL_FRAME_NONE : TL_FRAME_LIVE;
}

void tl_module_each_landing_pad(struct tl_module *module,
                                void (*visit)(void *context, uint64_t owner, uint64_t pad), void *context) {
    struct tl_fde fde = {0};
    for (size_t position = 0; tl_eh_frame_next(&module->private_->eh_frame, &position, &fde);)
        if (fde.lsda) tl_lsda_each_landing_pad(tl_module_region(module, fde.lsda), fde.start, visit, context);
}
