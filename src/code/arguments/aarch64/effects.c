/* Knows the moves, loads and stores of prologues. Of other data processing, it knows only the registers. */
#include "code/arguments/effects.h"

#include "code/plan/aarch64/encoding.h"

static const struct tl_spot nowhere = {.register_ = TL_NO_REGISTER};

/* Where number 31 is the zero register, and not the stack pointer. */
static struct tl_spot data_register(unsigned number, bool is_vector) {
    if (is_vector) return (struct tl_spot){.register_ = (uint8_t)(TL_FIRST_VECTOR + number)};
    return number == A64_ZERO ? nowhere : (struct tl_spot){.register_ = (uint8_t)number};
}

static int64_t signed_field(uint32_t word, unsigned low, unsigned width) {
    return (int64_t)a64_field(word, low, width) - ((int64_t)a64_field(word, low + width - 1, 1) << width);
}

static void note_read(struct tl_effects *effects, struct tl_spot spot, unsigned size) {
    *(size <= 4         ? &effects->reads_low
      : size == TL_WORD ? &effects->reads_whole
                        : &effects->may_read) |= tl_register_bit(spot.register_);
}

static void note_transfer(struct tl_effects *effects, bool is_load, struct tl_spot data,
                          struct tl_spot memory, unsigned size) {
    effects->memory = memory;
    note_read(effects, memory, TL_WORD);
    if (!is_load) note_read(effects, data, size);
    tl_add_move(effects, is_load ? data : memory, is_load ? memory : data, size, TL_MOVE_COPY);
}

/* The two bits of the mode are 1 to add the offset afterwards and 3 to do so before; both keep the sum. */
static struct tl_spot note_indexing(struct tl_effects *effects, uint32_t word, unsigned mode,
                                    int64_t offset) {
    struct tl_spot memory = {(uint8_t)a64_source(word), true, offset};
    if (mode % 2)
        tl_add_move(effects, (struct tl_spot){.register_ = memory.register_}, memory, TL_WORD,
                    TL_MOVE_ADDRESS);
    if (mode == 1) memory.offset = 0;
    return memory;
}

static bool note_pair(uint32_t word, struct tl_effects *effects) {
    bool is_vector = a64_is_vector_load(word), is_load = a64_field(word, 22, 1);
    unsigned opcode = a64_field(word, 30, 2), size = 4U << (is_vector ? opcode : opcode / 2);
    if (opcode == 3 || (opcode == 1 && !is_vector && !is_load)) return false;
    struct tl_spot memory =
        note_indexing(effects, word, a64_field(word, 23, 2), signed_field(word, 15, 7) * size);
    note_transfer(effects, is_load, data_register(a64_destination(word), is_vector), memory, size);
    memory.offset += size;
    note_transfer(effects, is_load, data_register(a64_field(word, 10, 5), is_vector), memory, size);
    return true;
}

static bool note_single(uint32_t word, struct tl_effects *effects) {
    bool is_vector = a64_is_vector_load(word);
    unsigned opcode = a64_field(word, 22, 2), mode = a64_field(word, 10, 2);
    unsigned size = is_vector && opcode >= 2 ? TL_VECTOR_SIZE : 1U << a64_field(word, 30, 2);
    struct tl_spot memory = {TL_NO_REGISTER, .is_memory = true};
    if (!is_vector && size == TL_WORD && opcode >= 2) return false; /* a prefetch, or an authenticated load */
    if (a64_field(word, 24, 1)) {
        memory = note_indexing(effects, word, 0, (int64_t)a64_field(word, 10, 12) * size);
    } else if (!a64_field(word, 21, 1)) {
        memory = note_indexing(effects, word, mode, signed_field(word, 12, 9));
    } else if (mode == 2) {
        effects->reads_whole |= tl_register_bit(a64_source(word));
        note_read(effects, data_register(a64_field(word, 16, 5), false),
                  a64_field(word, 13, 1) ? TL_WORD : 4);
    } else {
        return false; /* an atomic operation */
    }
    note_transfer(effects, is_vector ? opcode % 2 : opcode, data_register(a64_destination(word), is_vector),
                  memory, size);
    return true;
}

static void note_with_immediate(uint32_t word, unsigned size, struct tl_effects *effects) {
    enum { ADD = 2, LOGICAL = 4, MOVE_WIDE, BIT_FIELD, EXTRACT };
    unsigned group = a64_field(word, 23, 3), opcode = a64_field(word, 29, 2);
    unsigned rotation = a64_field(word, 16, 6), top = a64_field(word, 10, 6);
    struct tl_spot to = data_register(a64_destination(word), false),
                   from = data_register(a64_source(word), false);
    effects->writes |= tl_register_bit(to.register_);
    if (group < ADD) return;
    /* movk and bfm keep a part of their destination. */
    if ((group == MOVE_WIDE && opcode == 3) || (group == BIT_FIELD && opcode == 1))
        effects->may_read |= tl_register_bit(to.register_);
    if (group == MOVE_WIDE) return;
    note_read(effects, from, group == BIT_FIELD && top < 32 ? 4 : size);
    if (group == EXTRACT) note_read(effects, data_register(a64_field(word, 16, 5), false), size);
    if (group == ADD && opcode % 2 == 0 && size == TL_WORD) {
        int64_t number = (int64_t)a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        effects->memory = (struct tl_spot){(uint8_t)a64_source(word), true, opcode ? -number : number};
        tl_add_move(effects, (struct tl_spot){.register_ = (uint8_t)a64_destination(word)}, effects->memory,
                    TL_WORD, TL_MOVE_ADDRESS);
    } else if (group == LOGICAL && !opcode && a64_destination(word) == A64_SP) {
        effects->aligns_stack = true;
    } else if (group == LOGICAL && !opcode && !rotation && a64_field(word, 22, 1) == (size == TL_WORD) &&
               top < 8 * size) {
        /* The mask is top + 1 low bits. */
        if (!top || top % 8 == 7)
            tl_add_move(effects, to, from, top / 8 + 1, top ? TL_MOVE_COPY : TL_MOVE_LOW_BIT);
    } else if (group == BIT_FIELD && opcode != 1 && rotation % 8 == 0 && top % 8 == 7 && top > rotation) {
        from.offset = rotation / 8;
        tl_add_move(effects, to, from, (top + 1 - rotation) / 8, TL_MOVE_COPY);
    }
}

static void note_with_registers(uint32_t word, unsigned size, struct tl_effects *effects) {
    struct tl_spot to = data_register(a64_destination(word), false);
    struct tl_spot first = data_register(a64_source(word), false),
                   second = data_register(a64_field(word, 16, 5), false);
    bool is_extended = (word & 0x1fe00000) == 0x0b200000, has_three = (word & 0x1f000000) == 0x1b000000;
    bool is_comparison = (word & 0x1fe00000) == 0x1a400000;
    bool has_one = (word & 0x5fe00000) == 0x5ac00000 || (is_comparison && a64_field(word, 11, 1));
    unsigned factor_size = has_three && a64_field(word, 21, 1) ? 4 : size;
    note_read(effects, first, factor_size);
    if (!has_one) note_read(effects, second, is_extended && a64_field(word, 13, 2) != 3 ? 4 : factor_size);
    if (has_three) note_read(effects, data_register(a64_field(word, 10, 5), false), size);
    if (!is_comparison) effects->writes |= tl_register_bit(to.register_);
    if (is_extended && !a64_field(word, 29, 1)) effects->writes |= tl_register_bit(a64_destination(word));
    if ((word & 0x7fe0ffe0) == 0x2a0003e0) tl_add_move(effects, to, second, size, TL_MOVE_COPY);
}

/* Scalar floating point. Anything else that uses vectors may read and write all the registers that it names.
 */
static void note_with_vectors(uint32_t word, struct tl_effects *effects) {
    struct tl_spot to = data_register(a64_destination(word), true),
                   from = data_register(a64_source(word), true);
    struct tl_spot second = data_register(a64_field(word, 16, 5), true);
    unsigned size = a64_field(word, 22, 2) == 1 ? TL_WORD : 4, opcode = a64_field(word, 16, 3);
    if ((word & 0x7f20fc00) == 0x1e200000) { /* to or from a general register */
        bool is_from_general = opcode == 2 || opcode == 3 || opcode == 7;
        if (is_from_general) from = data_register(a64_source(word), false);
        if (!is_from_general) to = data_register(a64_destination(word), false);
        note_read(effects, from, is_from_general ? 4U << a64_field(word, 31, 1) : size);
        tl_add_move(effects, to,
                    opcode >= 6 && !a64_field(word, 23, 1) && !a64_field(word, 19, 2) ? from : nowhere, size,
                    TL_MOVE_COPY);
    } else if ((word & 0xff207c00) == 0x1e204000) { /* of one operand */
        note_read(effects, from, size);
        tl_add_move(effects, to, a64_field(word, 15, 6) ? nowhere : from, size, TL_MOVE_COPY);
    } else if ((word & 0xff200800) == 0x1e200800) { /* of two */
        note_read(effects, from, size);
        note_read(effects, second, size);
        effects->writes |= tl_register_bit(to.register_);
    } else if ((word & 0xbfe0fc00) == 0x0ea01c00 && from.register_ == second.register_) { /* mov */
        note_read(effects, from, TL_VECTOR_SIZE);
        tl_add_move(effects, to, from, a64_field(word, 30, 1) ? TL_VECTOR_SIZE : TL_WORD, TL_MOVE_COPY);
    } else {
        uint64_t named = 1ULL << a64_destination(word) | 1ULL << a64_source(word) |
                         1ULL << a64_field(word, 16, 5) | 1ULL << a64_field(word, 10, 5);
        effects->may_read |= named | named << TL_FIRST_VECTOR;
        effects->writes |= tl_register_bit(to.register_) |
                           tl_register_bit(data_register(a64_destination(word), false).register_);
    }
}

bool tl_effects_of(const struct tl_instruction *instruction, struct tl_effects *effects) {
    uint32_t word = a64_word(instruction->bytes);
    unsigned size = a64_field(word, 31, 1) ? TL_WORD : 4;
    *effects = (struct tl_effects){0};
    if ((word & 0x3a000000) == 0x28000000) return note_pair(word, effects);
    if ((word & 0x3a000000) == 0x38000000) return note_single(word, effects);
    if ((word & 0x1c000000) == 0x10000000)
        note_with_immediate(word, size, effects);
    else if ((word & 0x0e000000) == 0x0a000000)
        note_with_registers(word, size, effects);
    else if ((word & 0x0e000000) == 0x0e000000)
        note_with_vectors(word, effects);
    else if ((word & 0x7c000000) == 0x34000000) /* cbz and tbz */
        note_read(effects, data_register(a64_destination(word), false), size);
    else if (instruction->flow != TL_FLOW_NEXT && !instruction->is_direct)
        effects->reads_whole |= tl_register_bit(a64_source(word));
    else
        return instruction->flow != TL_FLOW_NEXT || (word & 0xfffff01f) == A64_NOP; /* or another hint */
    return true;
}
