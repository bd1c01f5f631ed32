/* Describes each piece of a stub as a signal frame that has interrupted the original instruction. An unwinder
 * then goes on with the function's own rules and exception table, which need no copy. */
#include "code/plan/assembly.h"

#include "code/plan/instruction.h"
#include "core/base/compiler.h"

#include <dwarf.h>

enum {
    ROWS_IN_ENTRY = 32,
    /* libgcc tells stack frames apart by their CFA, so a stub's must differ from the stack pointer on either
       side. */
    CFA_SKEW = 4,
    NEAR = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
};

static size_t open_entry(struct tl_buffer *area) {
    tl_put_u32(area, 0);
    return area->size;
}

static void close_entry(struct tl_buffer *area, size_t start) {
    tl_put_padding(area, sizeof(uint64_t), DW_CFA_nop);
    tl_set_u32(area, start - sizeof(uint32_t), (uint32_t)(area->size - start));
}

static void put_common_entry(struct tl_buffer *area) {
    static const uint8_t rest[] = {
        1,
        'z',
        'R',
        'S',
        0, /* version and augmentation */
        1,
        0x80 - CFA_SKEW,
        TL_STUB_RETURN_COLUMN, /* code and data alignment */
        1,
        NEAR, /* how entries hold addresses */
        DW_CFA_def_cfa,
        TL_STUB_SP_COLUMN,
        CFA_SKEW,
        DW_CFA_val_expression, /* LLVM's unwinder aborts at a DW_CFA_val_offset */
        TL_STUB_SP_COLUMN,
        2,
        DW_OP_lit0 + CFA_SKEW,
        DW_OP_minus,
    };
    size_t start = open_entry(area);
    tl_put_u32(area, 0);
    tl_put(area, rest, sizeof rest);
    close_entry(area, start);
}

static void put_link_rule(struct tl_buffer *area, uint32_t depth) {
    tl_put_u8(area, (depth ? DW_CFA_offset : DW_CFA_restore) | TL_STUB_LINK_COLUMN);
    if (depth) tl_put_varint(area, (depth + CFA_SKEW - sizeof(uint64_t)) / CFA_SKEW);
}

static void put_row(struct tl_assembly *assembly, const struct tl_stub_row *row,
                    const struct tl_stub_row *before) {
    struct tl_buffer *area = &assembly->area;
    if (before) {
        uint32_t advance = row->offset - before->offset;
        tl_put_u8(area, advance < DW_CFA_advance_loc ? (uint8_t)(DW_CFA_advance_loc | advance)
                                                     : DW_CFA_advance_loc4);
        if (advance >= DW_CFA_advance_loc) tl_put_u32(area, advance);
    }
    if (row->depth != (before ? before->depth : 0)) {
        tl_put_u8(area, DW_CFA_def_cfa_offset);
        tl_put_varint(area, row->depth + CFA_SKEW);
        if (TL_STUB_LINK_COLUMN) put_link_rule(area, row->depth);
    }
    if (before && before->address == row->address) return;
    tl_put(area,
           (uint8_t[]){DW_CFA_val_expression, TL_STUB_RETURN_COLUMN, 1 + sizeof(uint64_t), DW_OP_const8u}, 4);
    tl_assembly_put_fixup(assembly, TL_FIXUP_ADDRESS, row->address);
}

static void put_entry(struct tl_assembly *assembly, size_t common, size_t first_row, size_t code_end) {
    struct tl_buffer *area = &assembly->area;
    const struct tl_stub_row *rows = assembly->rows.items + first_row;
    size_t left = assembly->rows.count - first_row;
    size_t start = open_entry(area);
    tl_put_u32(area, (uint32_t)(start - common));
    tl_put_u32(area, (uint32_t)(rows[0].offset - area->size));
    tl_put_u32(area,
               (uint32_t)(left > ROWS_IN_ENTRY ? rows[ROWS_IN_ENTRY].offset : code_end) - rows[0].offset);
    tl_put_u8(area, 0);
    for (size_t i = 0; i < TL_MIN(left, ROWS_IN_ENTRY); i++)
        put_row(assembly, &rows[i], i ? &rows[i - 1] : NULL);
    close_entry(area, start);
}

uint32_t tl_assembly_put_unwind_table(struct tl_assembly *assembly) {
    struct tl_buffer *area = &assembly->area;
    size_t code_end = area->size;
    size_t count = (assembly->rows.count + ROWS_IN_ENTRY - 1) / ROWS_IN_ENTRY;
    tl_put_padding(area, sizeof(uint64_t), 0);
    size_t common = area->size;
    put_common_entry(area);
    size_t *entries = tl_alloc(count + 1, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = area->size;
        put_entry(assembly, common, i * ROWS_IN_ENTRY, code_end);
    }
    tl_put_u32(area, 0);

    size_t header = area->size;
    tl_put(area, (uint8_t[]){1, NEAR, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4}, 4);
    tl_put_u32(area, (uint32_t)(common - area->size));
    tl_put_u32(area, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        tl_put_u32(area, (uint32_t)(assembly->rows.items[i * ROWS_IN_ENTRY].offset - header));
        tl_put_u32(area, (uint32_t)(entries[i] - header));
    }
    tl_free(entries);
    return (uint32_t)header;
}
