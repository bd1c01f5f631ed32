/* No register is free at a function's entry or exit, as a compiler may know which ones its callee leaves
 * alone. So a stub saves the two that it needs, in the frame of guest/patch/aarch64/routine.inc. */
#include "code/plan/stubs.h"

#include "code/plan/aarch64/encoding.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/ring/slot.h"

#define OPEN_FRAME 0xa9be7bf0U            /* stp x16, x30, [sp, -32]! */
#define CLOSE_FRAME 0xa8c27bf0U           /* ldp x16, x30, [sp], 32 */
#define KEEP_TARGET 0xf9000be0U           /* str x0, [sp, 16] */
#define DIFFERENCE 0xca1003deU            /* eor x30, x30, x16 */
#define SKIP_TWO_IF_DIFFERENT 0xb500007eU /* cbnz x30, . + 12 */
#define MOVZ 0xd2800000U
#define MOVK 0xf2800000U
#define IF_EQUAL 0x54000000U
#define AUTHENTICATE 0x80U /* turns paciasp into autiasp, and pacibsp into autibsp */

enum {
    FRAME_SIZE = 32,
    /* A landing leaves the stack pointer as it was at the entry of the function that was called from there.
     * Its event must lie above that call, and not above a zone of the caller's. */
    LANDING_SKEW = 4,
};

/* A branch to the copy of a move that may come later. */
struct forward {
    uint32_t place, move;
};

struct stub {
    struct tl_assembly *assembly;
    struct tl_buffer *code;
    const struct tl_move *move; /* the one being written */
    uint32_t *copies;           /* the offset of each move's copy */
    uint32_t undoable_site;
    TL_ARRAY(struct forward) forwards;
};

static void put(struct stub *stub, uint32_t word) {
    tl_put_u32(stub->code, word);
}

static uint32_t jump_by(size_t distance) {
    return A64_B | a64_field((uint32_t)distance, 2, 26);
}

/* The guest adds the distance. */
static void put_aimed(struct stub *stub, uint32_t word, uint64_t address) {
    tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE, address);
    tl_set_u32(stub->code, stub->code->size - A64_SIZE, word);
}

static void put_address(struct stub *stub, unsigned number, uint64_t address) {
    put_aimed(stub, A64_ADRP | number, address);
    put(stub, A64_ADD | (uint32_t)(address % A64_PAGE) << 10 | number << 5 | number);
}

static void put_frame(struct stub *stub, uint32_t word) {
    put(stub, word);
    tl_assembly_row(stub->assembly, stub->move->instruction.address, word == OPEN_FRAME ? FRAME_SIZE : 0);
}

/* Every slot that the loader has yet to bind holds the same address, which tells nothing of the callee. The
 * PLT entry's does. */
static void put_slot_load(struct stub *stub, uint64_t slot) {
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(stub->assembly->module, slot, &available);
    struct tl_cursor in_file = tl_cursor_over(bytes, available);
    uint64_t unbound = tl_take_u64(&in_file);
    put_address(stub, A64_IP0, slot);
    put(stub, A64_LDR | A64_IP0 << 5 | A64_IP0);
    if (!unbound || !tl_module_bytes(stub->assembly->module, unbound, &available)) return;
    put_address(stub, A64_LR, unbound);
    put(stub, DIFFERENCE);
    put(stub, SKIP_TWO_IF_DIFFERENT);
    put_address(stub, A64_IP0, stub->move->instruction.target);
}

static void put_target_in_frame(struct stub *stub, const struct tl_probe *probe) {
    const struct tl_instruction *jump = &stub->move->instruction;
    if (!probe->slot && !probe->is_direct && !probe->address) {
        put(stub, KEEP_TARGET | a64_source(a64_word(jump->bytes)));
        return;
    }
    if (probe->slot)
        put_slot_load(stub, probe->slot);
    else
        put_address(stub, A64_IP0, probe->address ? probe->address : jump->target);
    put(stub, KEEP_TARGET | A64_IP0);
}

static void put_probe(struct stub *stub, const struct tl_probe *probe) {
    uint32_t kind = probe->tag >> TL_SITE_BITS;
    put_frame(stub, OPEN_FRAME);
    if (probe->address || probe->routine == TL_ROUTINE_INDIRECT ||
        probe->routine == TL_ROUTINE_INDIRECT_IF_PENDING)
        put_target_in_frame(stub, probe);
    put(stub, MOVZ | a64_field(probe->tag, 0, 16) << 5 | A64_IP0);
    put(stub, MOVK | 1U << 21 | a64_field(probe->tag, 16, 16) << 5 | A64_IP0);
    if (kind == TL_SLOT_CATCH || kind == TL_SLOT_JUMP)
        put(stub, MOVK | 2U << 21 | LANDING_SKEW << 5 | A64_IP0);
    uint32_t pages = -(uint32_t)(stub->code->size / A64_PAGE); /* back to the area's table */
    put(stub, A64_ADRP | a64_field(pages, 0, 2) << 29 | a64_field(pages, 2, 19) << 5 | A64_LR);
    put(stub, A64_LDR | (uint32_t)probe->routine << 10 | A64_LR << 5 | A64_LR);
    put(stub, A64_BLR | A64_LR << 5);
    put_frame(stub, CLOSE_FRAME);
}

static void put_probes(struct stub *stub, const struct tl_probes *probes) {
    size_t start = stub->code->size;
    for (unsigned i = 0; i < probes->count; i++) put_probe(stub, &probes->items[i]);
    if (!stub->undoable_site || !probes->count) return;
    struct tl_undo undo = {start, stub->undoable_site, A64_SIZE, true, {0}};
    memcpy(undo.bytes, &(uint32_t){jump_by(stub->code->size - start)}, A64_SIZE);
    TL_PUSH(&stub->assembly->undos, undo);
}

/* Leaves a word for end_skip to fill. */
static size_t begin_skip(struct stub *stub) {
    put(stub, 0);
    return stub->code->size - A64_SIZE;
}

static void end_skip(struct stub *stub, size_t place, bool if_equal) {
    uint32_t distance = (uint32_t)(stub->code->size - place);
    tl_set_u32(stub->code, place, if_equal ? IF_EQUAL | distance / A64_SIZE << 5 : jump_by(distance));
}

static void put_entry(struct stub *stub, const struct tl_probes *entry,
                      const struct tl_probes *early_return) {
    put_probes(stub, entry);
    if (!entry->count || entry->items[entry->count - 1].routine != TL_ROUTINE_INTERCEPT) return;
    size_t skip = begin_skip(stub);
    put_probes(stub, early_return);
    put(stub, A64_RET);
    end_skip(stub, skip, true);
}

static void put_jump(struct stub *stub) {
    if (stub->move->target == TL_NO_STEP) {
        put_aimed(stub, A64_B, stub->move->instruction.target);
        return;
    }
    TL_PUSH(&stub->forwards, (struct forward){(uint32_t)stub->code->size, stub->move->target});
    put(stub, 0);
}

/* The callee returns to the original code, as it would have. */
static void put_call(struct stub *stub, uint32_t word) {
    put_address(stub, A64_LR, tl_end_of(&stub->move->instruction));
    if ((word & 0xfc000000) == A64_BL)
        put_aimed(stub, A64_B, stub->move->instruction.target);
    else
        put(stub, A64_BR | a64_source(word) << 5);
}

/* The condition stays as it is, and leads over a jump past the rest. */
static void put_branch(struct stub *stub, uint32_t word, const struct tl_probes *probes) {
    put(stub, (word & ~(((1U << a64_branch_width(word)) - 1) << 5)) | 2 << 5);
    size_t skip = begin_skip(stub);
    put_probes(stub, probes);
    put_jump(stub);
    end_skip(stub, skip, false);
}

static void put_literal_load(struct stub *stub, uint32_t word) {
    /* By the two bits of size: w, x, signed w and a prefetch; then s, d and q. */
    static const uint32_t loads[2][4] = {{0xb9400000, A64_LDR, 0xb9800000, 0},
                                         {0xbd400000, 0xfd400000, 0x3dc00000, 0}};
    bool is_vector = a64_is_vector_load(word);
    uint32_t load = loads[is_vector][a64_field(word, 30, 2)];
    unsigned base = is_vector ? A64_IP0 : a64_destination(word);
    if (!load || base == A64_ZERO) return;
    if (is_vector) put_frame(stub, OPEN_FRAME);
    put_address(stub, base, stub->move->instruction.reference);
    put(stub, load | base << 5 | a64_destination(word));
    if (is_vector) put_frame(stub, CLOSE_FRAME);
}

static void put_instruction(struct stub *stub, const struct tl_probes *probes) {
    const struct tl_instruction *instruction = &stub->move->instruction;
    uint32_t word = a64_word(instruction->bytes);
    if (instruction->flow != TL_FLOW_BRANCH) put_probes(stub, probes);
    if (instruction->flow == TL_FLOW_BRANCH)
        put_branch(stub, word, probes);
    else if (instruction->flow == TL_FLOW_CALL)
        put_call(stub, word);
    else if (instruction->flow == TL_FLOW_JUMP)
        put_jump(stub);
    else if (a64_is_literal_load(word))
        put_literal_load(stub, word);
    else if (a64_is_adrp(word))
        put_aimed(stub, A64_ADRP | a64_destination(word), instruction->constant);
    else if (!a64_is_adr(word))
        put(stub, word);
    else if (a64_destination(word) != A64_ZERO)
        put_address(stub, a64_destination(word), instruction->reference);
}

/* A landing pad stays where indirect calls look for it, so its patch point is the next instruction. If the
 * pad has signed the return address, the stub undoes that until the pad's copy. */
static void put_patch_point(struct stub *stub) {
    const struct tl_instruction *instruction = &stub->move->instruction;
    uint64_t address =
        instruction->is_landing_pad && stub->move->is_entry ? tl_end_of(instruction) : instruction->address;
    TL_PUSH(&stub->assembly->patch_points,
            tl_assembly_edit(stub->assembly, address, (const uint8_t *)&(uint32_t){A64_B}, A64_SIZE,
                             (uint32_t)stub->code->size));
    if (address == instruction->address || !a64_signs_return(a64_word(instruction->bytes))) return;
    tl_assembly_row(stub->assembly, address, 0);
    put(stub, a64_word(instruction->bytes) | AUTHENTICATE);
}

static void put_fall_through(struct stub *stub, const struct tl_probe_source *probes) {
    const struct tl_move *last = stub->move;
    struct tl_move jump = tl_fall_through_of(last);
    struct tl_probes before = probes->before(probes->context, &jump);
    stub->move = &jump;
    put_probes(stub, &before);
    stub->move = last;
}

static void put_arriving(struct stub *stub, const struct tl_probe_source *probes) {
    struct tl_probes arriving = probes->arriving(probes->context, stub->move);
    put_probes(stub, &arriving);
}

static void put_leaving(struct stub *stub, const struct tl_probe_source *probes) {
    const struct tl_move *last = stub->move;
    struct tl_probes leaving = probes->leaving(probes->context, last);
    if (!leaving.count) return;
    struct tl_move place = tl_place_after(last);
    stub->move = &place;
    tl_assembly_row(stub->assembly, place.instruction.address, 0);
    put_probes(stub, &leaving);
    stub->move = last;
}

static bool runs_on(const struct tl_instruction *instruction) {
    return tl_goes_on(instruction) && instruction->flow != TL_FLOW_CALL;
}

void tl_put_stub(struct tl_assembly *assembly, const struct tl_layout *layout,
                 const struct tl_probe_source *probes) {
    const struct tl_move *moves = layout->moves.items;
    size_t count = layout->moves.count;
    struct stub stub = {assembly, &assembly->area, .copies = tl_alloc(count + 1, sizeof(uint32_t)),
                        .undoable_site = probes->undoable_site};
    for (size_t i = 0; i < count; i++) {
        const struct tl_instruction *instruction = &moves[i].instruction;
        stub.move = &moves[i];
        if (!i || !moves[i - 1].is_entry || !moves[i - 1].instruction.is_landing_pad) put_patch_point(&stub);
        tl_assembly_row(assembly, instruction->address, 0);
        put_arriving(&stub, probes);
        if (moves[i].is_entry) {
            put_entry(&stub, &probes->wrap, &probes->early_return);
            put_entry(&stub, &probes->entry, &probes->early_return);
        }
        stub.copies[i] = (uint32_t)stub.code->size;
        struct tl_probes before = probes->before(probes->context, &moves[i]);
        put_instruction(&stub, &before);
        put_leaving(&stub, probes);
        if (moves[i].fall_through) put_fall_through(&stub, probes);
        bool has_next = i + 1 < count && moves[i + 1].instruction.address == tl_end_of(instruction);
        if (has_next || !runs_on(instruction)) continue;
        tl_assembly_row(assembly, tl_end_of(instruction), 0);
        put_aimed(&stub, A64_B, tl_end_of(instruction));
    }
    TL_EACH (forward, &stub.forwards)
        tl_set_u32(stub.code, forward->place, jump_by(stub.copies[forward->move] - forward->place));
    TL_RELEASE(&stub.forwards);
    tl_free(stub.copies);
}
