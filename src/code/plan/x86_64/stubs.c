#include "code/plan/stubs.h"

#include "code/symbols/plt.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/ring/slot.h"

#include <string.h>

enum {
    RED_ZONE = 128,
    WORD = 8,
    CALL = 0xe8,
    JUMP = 0xe9,
    HOP = 0xeb,
    SHORT_BRANCH = 0x70,
    LONG_BRANCH = 0x80,
    IF_ZERO = 4,
    HARMLESS_PREFIX = 0x2e,
    /* Operations of opcode 0xff. */
    THROUGH_CALL = 2,
    THROUGH_JUMP = 4,
    THROUGH_PUSH = 6,
};

/* A distance to the copy of a move that may come later. */
struct forward {
    uint32_t field, move;
};

struct stub {
    struct tl_assembly *assembly;
    struct tl_buffer *code;
    const struct tl_move *move; /* the one being written */
    uint32_t depth;             /* how far the stack pointer is below the program's */
    uint32_t *copies;           /* the offset of each move's copy */
    uint32_t undoable_site;
    TL_ARRAY(struct forward) forwards;
};

#define PUT(stub, ...)                                                                                       \
    tl_put((stub)->code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void set_depth(struct stub *stub, uint32_t depth) {
    stub->depth = depth;
    tl_assembly_row(stub->assembly, stub->move->instruction.address, depth);
}

/* lea, as it keeps the flags. */
static void move_stack_pointer(struct stub *stub, int32_t by) {
    bool is_short = by == (int8_t)by;
    PUT(stub, 0x48, 0x8d, is_short ? 0x64 : 0xa4, 0x24);
    tl_put(stub->code, &by, is_short ? 1 : sizeof by);
    set_depth(stub, stub->depth - (uint32_t)by);
}

/* The instruction from its byte `from` on. */
static void put_rest(struct stub *stub, const struct tl_instruction *instruction, unsigned from) {
    if (instruction->has_reference) {
        tl_put(stub->code, instruction->bytes + from, instruction->reference_at - from);
        from = instruction->reference_at + (unsigned)sizeof(int32_t);
        tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE,
                              instruction->reference - (instruction->size - from));
    }
    tl_put(stub->code, instruction->bytes + from, instruction->size - from);
}

/* Another operation on the operand of an indirect call or jump, less the prefixes that only those may have.
 */
static void put_with_operand(struct stub *stub, const struct tl_instruction *instruction,
                             unsigned operation) {
    enum { NOTRACK = 0x3e, BND = 0xf2, OPERAND_SIZE = 0x66 };
    for (const uint8_t *prefix = instruction->bytes; prefix < instruction->bytes + instruction->opcode_at;
         prefix++)
        if (*prefix != NOTRACK && *prefix != BND && *prefix != OPERAND_SIZE) tl_put_u8(stub->code, *prefix);
    PUT(stub, 0xff, (uint8_t)((instruction->bytes[instruction->opcode_at + 1] & 0xc7) | operation << 3));
    put_rest(stub, instruction, instruction->opcode_at + 2U);
}

static void put_through_area(struct stub *stub, unsigned operation, size_t offset) {
    PUT(stub, 0xff, (uint8_t)(operation << 3 | 5));
    tl_put_u32(stub->code, (uint32_t)(offset - stub->code->size - sizeof(int32_t)));
}

/* Returns what end_skip takes. */
static size_t skip_if(struct stub *stub, unsigned condition) {
    PUT(stub, (uint8_t)(SHORT_BRANCH | condition), 0);
    return stub->code->size;
}

static void end_skip(struct stub *stub, size_t start) {
    stub->code->bytes[start - 1] = (uint8_t)(stub->code->size - start);
}

/* Pushes what the slot holds. Where all unbound slots hold the same, which tells nothing of the callee, that
 * gives way to the address of the PLT entry. Such an entry overwrites %r11, and the loader the flags. */
static void put_slot_load(struct stub *stub, uint64_t slot) {
    const struct tl_module *module = stub->assembly->module;
    uint64_t entry = stub->move->instruction.target;
    PUT(stub, 0xff, THROUGH_PUSH << 3 | 5);
    tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE, slot);
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(module, slot, &available);
    struct tl_cursor in_file = tl_cursor_over(bytes, available);
    uint64_t unbound = tl_take_u64(&in_file);
    if (!tl_x86_plt_entry_at(module, entry).is_numbered_by_register ||
        !tl_module_bytes(module, unbound, &available))
        return;
    set_depth(stub, stub->depth + WORD);
    PUT(stub, 0x4c, 0x8d, 0x1d); /* lea unbound(%rip), %r11 */
    tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE, unbound);
    PUT(stub, 0x4c, 0x39, 0x1c, 0x24); /* cmp %r11, (%rsp) */
    size_t skip = skip_if(stub, IF_ZERO ^ 1);
    PUT(stub, 0x4c, 0x8d, 0x1d);
    tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE, entry);
    PUT(stub, 0x4c, 0x89, 0x1c, 0x24); /* mov %r11, (%rsp) */
    end_skip(stub, skip);
}

/* How far below the stack pointer the event is to lie. A landing's must lie above the calls that it ends,
 * even if it has an address yet to pop. */
static int32_t skew_of(const struct stub *stub, const struct tl_probe *probe) {
    bool lands_by_return =
        probe->tag >> TL_SITE_BITS == TL_SLOT_CATCH && stub->move->instruction.flow == TL_FLOW_RETURN;
    return lands_by_return ? -WORD / 2 : probe->popped * WORD;
}

static void put_probe(struct stub *stub, const struct tl_probe *probe) {
    bool has_target = probe->address || probe->routine == TL_ROUTINE_INDIRECT ||
                      probe->routine == TL_ROUTINE_INDIRECT_IF_PENDING;
    int32_t skew = skew_of(stub, probe);
    move_stack_pointer(stub, -(RED_ZONE + skew + (has_target ? 0 : WORD)));
    if (has_target && probe->slot) {
        put_slot_load(stub, probe->slot);
    } else if (probe->address || (has_target && probe->is_direct)) {
        PUT(stub, HOP, WORD);
        tl_assembly_put_fixup(stub->assembly, TL_FIXUP_ADDRESS,
                              probe->address ? probe->address : stub->move->instruction.target);
        put_through_area(stub, THROUGH_PUSH, stub->code->size - WORD);
    } else if (has_target) {
        put_with_operand(stub, &stub->move->instruction, THROUGH_PUSH);
    }
    set_depth(stub, (uint32_t)(skew + RED_ZONE + WORD));
    PUT(stub, 0x68);
    tl_put_u32(stub->code, probe->tag);
    set_depth(stub, stub->depth + WORD);
    put_through_area(stub, THROUGH_CALL, probe->routine * sizeof(uint64_t));
    set_depth(stub, (uint32_t)skew);
    if (skew) move_stack_pointer(stub, skew);
}

static void put_probes(struct stub *stub, const struct tl_probes *probes) {
    enum { NOP = 0x90, LAST_IN_BLOCK = 15 };
    bool is_undoable = stub->undoable_site && probes->count;
    if (is_undoable && stub->code->size % (LAST_IN_BLOCK + 1) == LAST_IN_BLOCK) PUT(stub, NOP);
    size_t start = stub->code->size;
    for (unsigned i = 0; i < probes->count; i++) put_probe(stub, &probes->items[i]);
    uint8_t distance = (uint8_t)(stub->code->size - start - TL_HOP_SIZE);
    if (is_undoable)
        TL_PUSH(&stub->assembly->undos,
                (struct tl_undo){start, stub->undoable_site, TL_HOP_SIZE, true, {HOP, distance}});
}

static void put_entry(struct stub *stub, const struct tl_probes *entry,
                      const struct tl_probes *early_return) {
    put_probes(stub, entry);
    if (!entry->count || entry->items[entry->count - 1].routine != TL_ROUTINE_INTERCEPT) return;
    size_t skip = skip_if(stub, IF_ZERO);
    put_probes(stub, early_return);
    PUT(stub, 0xc3);
    end_skip(stub, skip);
}

static void put_distance_to_copy(struct stub *stub, uint32_t move) {
    TL_PUSH(&stub->forwards, (struct forward){(uint32_t)stub->code->size, move});
    tl_put_u32(stub->code, 0);
}

static void put_target(struct stub *stub) {
    if (stub->move->target == TL_NO_STEP)
        tl_assembly_put_fixup(stub->assembly, TL_FIXUP_DISTANCE, stub->move->instruction.target);
    else
        put_distance_to_copy(stub, stub->move->target);
}

/* Before a jump through a register: goes to the copy of each rerouted case if the register holds its address.
 */
static void put_reroutes(struct stub *stub, const struct tl_layout *layout) {
    enum { REX = 0x40, REX_W = 0x48, REX_R = 4, REX_B = 1, COMPARE = 0x3b, COMPARE_SIZE = 7 };
    const struct tl_instruction *jump = &stub->move->instruction;
    const uint8_t *opcode = jump->bytes + jump->opcode_at;
    bool is_high = jump->opcode_at && (opcode[-1] & 0xf0) == REX && (opcode[-1] & REX_B);
    for (uint32_t i = 0; i < layout->moves.count; i++) {
        if (layout->moves.items[i].route != TL_ROUTE_CASE) continue;
        PUT(stub, HOP, WORD);
        tl_assembly_put_fixup(stub->assembly, TL_FIXUP_ADDRESS, layout->moves.items[i].instruction.address);
        PUT(stub, is_high ? REX_W | REX_R : REX_W, COMPARE, (uint8_t)((opcode[1] & 7) << 3 | 5));
        tl_put_u32(stub->code, (uint32_t) - (WORD + COMPARE_SIZE));
        PUT(stub, 0x0f, LONG_BRANCH | IF_ZERO);
        put_distance_to_copy(stub, i);
    }
}

/* The callee returns to the original code, as it would have. */
static void put_call(struct stub *stub) {
    const struct tl_instruction *call = &stub->move->instruction;
    put_through_area(stub, THROUGH_PUSH, 0);
    size_t pushed = stub->code->size;
    set_depth(stub, WORD);
    if (call->is_direct) {
        PUT(stub, JUMP);
        put_target(stub);
    } else {
        put_with_operand(stub, call, THROUGH_JUMP);
    }
    tl_set_u32(stub->code, pushed - sizeof(int32_t), (uint32_t)(stub->code->size - pushed));
    tl_assembly_put_fixup(stub->assembly, TL_FIXUP_ADDRESS, tl_end_of(call));
}

static void put_branch(struct stub *stub, const struct tl_probes *probes) {
    const struct tl_instruction *branch = &stub->move->instruction;
    unsigned condition = branch->bytes[branch->opcode_at] & 0xf;
    if (!probes->count) {
        PUT(stub, 0x0f, (uint8_t)(LONG_BRANCH | condition));
        put_target(stub);
        return;
    }
    size_t skip = skip_if(stub, condition ^ 1);
    put_probes(stub, probes);
    PUT(stub, JUMP);
    put_target(stub);
    end_skip(stub, skip);
}

static void put_instruction(struct stub *stub, const struct tl_probes *probes) {
    const struct tl_instruction *instruction = &stub->move->instruction;
    if (instruction->flow != TL_FLOW_BRANCH) put_probes(stub, probes);
    if (instruction->flow == TL_FLOW_BRANCH) {
        put_branch(stub, probes);
    } else if (instruction->flow == TL_FLOW_CALL) {
        put_call(stub);
    } else if (instruction->flow == TL_FLOW_JUMP) {
        PUT(stub, JUMP);
        put_target(stub);
    } else {
        put_rest(stub, instruction, 0);
    }
}

/* The patch point, and where it leads. */
static void put_patch_point(struct stub *stub, bool is_fallen_into) {
    struct tl_assembly *assembly = stub->assembly;
    const struct tl_move *move = stub->move;
    uint64_t address = move->instruction.address;
    uint32_t here = (uint32_t)stub->code->size;
    uint8_t bytes[TL_MAX_EDIT_SIZE] = {JUMP};
    uint8_t size = move->patch_point_size;
    if (move->patch_point == TL_PATCH_POINT_HOP) {
        TL_PUSH(&assembly->islands, tl_assembly_edit(assembly, move->island, bytes, TL_JUMP_SIZE, here));
        bytes[0] = HOP;
        bytes[1] = (uint8_t)(move->island - address - TL_HOP_SIZE);
        here = 0;
    } else if (move->patch_point == TL_PATCH_POINT_CALL && size <= sizeof bytes && !is_fallen_into) {
        memset(bytes, HARMLESS_PREFIX, size);
        bytes[size - TL_JUMP_SIZE] = CALL;
        set_depth(stub, WORD);
        move_stack_pointer(stub, WORD);
    } else {
        size = TL_JUMP_SIZE;
    }
    TL_PUSH(&assembly->patch_points, tl_assembly_edit(assembly, address, bytes, size, here));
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
    struct stub stub = {assembly, &assembly->area, .copies = tl_alloc(count + 1, sizeof(uint32_t))};
    stub.undoable_site = probes ? probes->undoable_site : 0;
    bool is_fallen_into = false;
    for (size_t i = 0; i < count; i++) {
        const struct tl_instruction *instruction = &moves[i].instruction;
        stub.move = &moves[i];
        set_depth(&stub, 0);
        if (moves[i].patch_point) put_patch_point(&stub, is_fallen_into);
        if (probes) put_arriving(&stub, probes);
        if (moves[i].is_entry && probes) {
            put_entry(&stub, &probes->wrap, &probes->early_return);
            put_entry(&stub, &probes->entry, &probes->early_return);
        }
        stub.copies[i] = (uint32_t)stub.code->size;
        struct tl_probes before = probes ? probes->before(probes->context, &moves[i]) : (struct tl_probes){0};
        if (moves[i].route == TL_ROUTE_DISPATCH) put_reroutes(&stub, layout);
        put_instruction(&stub, &before);
        if (probes) put_leaving(&stub, probes);
        if (moves[i].fall_through && probes) put_fall_through(&stub, probes);
        is_fallen_into = runs_on(instruction) && i + 1 < count &&
                         moves[i + 1].instruction.address == tl_end_of(instruction);
        if (is_fallen_into || !runs_on(instruction)) continue;
        tl_assembly_row(assembly, tl_end_of(instruction), 0);
        PUT(&stub, JUMP);
        tl_assembly_put_fixup(assembly, TL_FIXUP_DISTANCE, tl_end_of(instruction));
    }
    TL_EACH (forward, &stub.forwards)
        tl_set_u32(stub.code, forward->field,
                   stub.copies[forward->move] - forward->field - (uint32_t)sizeof(int32_t));
    TL_RELEASE(&stub.forwards);
    tl_free(stub.copies);
}
