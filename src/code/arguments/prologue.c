#include "code/arguments/prologue.h"

#include "code/arguments/convention.h"
#include "code/arguments/effects.h"
#include "core/base/compiler.h"

#include <string.h>

enum { MOST_STEPS = 1000, LARGEST_MOVE = 64 };

/* An aligned stack is at an unknown distance from the arguments, so it gets a range of its own. */
#define ALIGNED_FRAME (-(1LL << 40))

void tl_set_frame_address(struct tl_byte *bytes, int64_t at) {
    for (int i = 0; i < TL_WORD; i++)
        bytes[i] = (struct tl_byte){.kind = TL_BYTE_FRAME, .at = at, .offset = i};
}

static void enter_register(struct tl_prologue *prologue, unsigned number, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        prologue->registers[number][i] = tl_byte_after(tl_in_register(number), i);
}

static void start(struct tl_prologue *prologue) {
    prologue->address = prologue->function->start;
    prologue->steps = 0;
    prologue->may_have_stored = false;
    prologue->stored.count = 0;
    tl_map_release(&prologue->first);
    tl_map_release(&prologue->latest);
    memset(prologue->registers, 0, sizeof prologue->registers);
    for (unsigned i = 0; i < tl_convention.integer_count; i++)
        enter_register(prologue, tl_convention.integers[i], TL_WORD);
    for (unsigned i = 0; i < TL_VECTOR_ARGUMENTS; i++)
        enter_register(prologue, TL_FIRST_VECTOR + i, TL_VECTOR_SIZE);
    tl_set_frame_address(prologue->registers[tl_convention.stack_pointer],
                         -tl_convention.return_address_size);
}

struct tl_prologue *tl_prologue_new(const struct tl_module *module, const struct tl_function *function) {
    struct tl_prologue *prologue = TL_NEW(struct tl_prologue);
    prologue->module = module;
    prologue->function = function;
    start(prologue);
    return prologue;
}

void tl_prologue_free(struct tl_prologue *prologue) {
    tl_map_release(&prologue->first);
    tl_map_release(&prologue->latest);
    TL_RELEASE(&prologue->stored);
    tl_free(prologue);
}

bool tl_prologue_stored(const struct tl_prologue *prologue, int64_t at, bool first, struct tl_byte *source) {
    uint64_t place = tl_map_get(first ? &prologue->first : &prologue->latest, (uint64_t)at);
    if (place) *source = prologue->stored.items[place - 1];
    return place;
}

struct tl_byte tl_pointee(const struct tl_byte *pointer, int64_t offset) {
    struct tl_byte unknown = {0};
    for (unsigned i = 0; i < TL_WORD; i++)
        if (pointer[i].is_low_bit || !tl_same_byte(pointer[i], tl_byte_after(*pointer, i))) return unknown;
    if (pointer->kind <= TL_BYTE_CONSTANT || pointer->is_loaded || pointer->offset) return unknown;
    return tl_byte_after(pointer->kind == TL_BYTE_FRAME ? tl_on_stack((uint64_t)pointer->at)
                                                        : tl_behind(*pointer),
                         (uint64_t)offset);
}

static struct tl_byte memory_of(const struct tl_prologue *prologue, struct tl_spot spot) {
    return spot.register_ < TL_REGISTERS ? tl_pointee(prologue->registers[spot.register_], spot.offset)
                                         : (struct tl_byte){0};
}

static bool is_on_stack(struct tl_byte memory) {
    return memory.kind == TL_BYTE_STACK && !memory.is_loaded;
}

static struct tl_byte read_byte(const struct tl_prologue *prologue, struct tl_spot spot, unsigned index) {
    struct tl_byte unknown = {0};
    if (spot.register_ >= TL_REGISTERS) return unknown;
    if (!spot.is_memory)
        return spot.offset + index < TL_VECTOR_SIZE ? prologue->registers[spot.register_][spot.offset + index]
                                                    : unknown;
    struct tl_byte byte = tl_byte_after(memory_of(prologue, spot), index);
    if (!is_on_stack(byte)) return prologue->may_have_stored ? unknown : byte;
    return tl_prologue_stored(prologue, byte.at, false, &byte) || byte.at >= 0 ? byte : unknown;
}

static void read_move(const struct tl_prologue *prologue, const struct tl_data_move *move,
                      struct tl_byte *bytes) {
    for (unsigned i = 0; i < move->size; i++)
        bytes[i] = move->kind == TL_MOVE_ADDRESS ? (struct tl_byte){0} : read_byte(prologue, move->from, i);
    if (move->kind == TL_MOVE_LOW_BIT && move->size && bytes->kind) bytes->is_low_bit = true;
    if (move->kind == TL_MOVE_ADDRESS && is_on_stack(memory_of(prologue, move->from)))
        tl_set_frame_address(bytes, memory_of(prologue, move->from).at);
}

static void store(struct tl_prologue *prologue, struct tl_byte memory, const struct tl_byte *bytes,
                  unsigned size) {
    prologue->may_have_stored |= !is_on_stack(memory);
    for (unsigned i = 0; i < size && is_on_stack(memory); i++) {
        uint64_t at = (uint64_t)memory.at + i;
        TL_PUSH(&prologue->stored, bytes[i]);
        tl_map_set(&prologue->latest, at, prologue->stored.count);
        if (!tl_map_get(&prologue->first, at)) tl_map_set(&prologue->first, at, prologue->stored.count);
    }
}

static void apply(struct tl_prologue *prologue, const struct tl_effects *effects) {
    struct tl_byte bytes[TL_COUNT(effects->moves)][LARGEST_MOVE];
    const struct tl_data_move *moves = effects->moves;
    for (unsigned i = 0; i < effects->move_count; i++) read_move(prologue, &moves[i], bytes[i]);
    for (unsigned i = 0; i < effects->move_count; i++)
        if (moves[i].to.is_memory) store(prologue, memory_of(prologue, moves[i].to), bytes[i], moves[i].size);
    for (unsigned number = 0; number < TL_REGISTERS; number++)
        if (effects->writes & tl_register_bit(number))
            memset(prologue->registers[number], 0, sizeof *prologue->registers);
    for (unsigned i = 0; i < effects->move_count; i++)
        if (!moves[i].to.is_memory && moves[i].to.register_ < TL_REGISTERS)
            memcpy(&prologue->registers[moves[i].to.register_][moves[i].to.offset], bytes[i],
                   TL_MIN(moves[i].size, TL_VECTOR_SIZE - (size_t)moves[i].to.offset) * sizeof **bytes);
    if (effects->aligns_stack)
        tl_set_frame_address(prologue->registers[tl_convention.stack_pointer], ALIGNED_FRAME);
}

static bool step(struct tl_prologue *prologue) {
    struct tl_instruction instruction;
    struct tl_effects effects;
    if (prologue->steps == MOST_STEPS ||
        !tl_decode(prologue->module, prologue->address, prologue->function->end, &instruction) ||
        instruction.flow > TL_FLOW_CALL || !tl_effects_of(&instruction, &effects))
        return false;
    if (instruction.flow == TL_FLOW_CALL) {
        effects.writes |= ~tl_convention.preserved;
        prologue->may_have_stored = true;
    }
    apply(prologue, &effects);
    prologue->address = tl_end_of(&instruction);
    prologue->steps++;
    return true;
}

bool tl_prologue_run(struct tl_prologue *prologue, uint64_t address) {
    if (address < prologue->address) start(prologue);
    while (prologue->address < address && step(prologue)) continue;
    return prologue->address == address;
}

uint64_t tl_registers_written(const struct tl_module *module, const struct tl_function *function) {
    struct tl_instruction instruction;
    struct tl_effects effects;
    uint64_t written = 0;
    for (uint64_t address = function->start; address < function->end; address = tl_end_of(&instruction)) {
        if (!tl_decode(module, address, function->end, &instruction)) return UINT64_MAX;
        if (tl_effects_of(&instruction, &effects)) written |= effects.writes;
    }
    return written;
}
