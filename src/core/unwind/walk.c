/* Nearly every stack frame can be left with a short rule over the stack pointer, the frame pointer and the
 * return address. Those rules are cached. The rest take a whole row, and if one of them then needs a register
 * that the short rules lost, the walk begins again with whole rows only. */
#include "core/unwind/walk.h"

#include <elf.h>

enum { WORD = 8, FRAME_RECORD = 2 * WORD, MAX_CFA_OFFSET = 1 << 27 };

enum kind {
    NOT_CODE,
    FROM_SP,
    FROM_FP,
    FRAME_POINTER,
    OUTERMOST,
    WHOLE_ROW,
    BEFORE_FUNCTION, /* the last byte of the padding before one */
};

/* Offsets are from the CFA. One of 0 means that the value is still in its register. */
union short_rule {
    struct {
        int16_t return_offset, fp_offset;
        uint32_t kind : 4, cfa_offset : 28;
    };
    uint64_t bits;
};

enum step { STEPPED, FINISHED, STUCK, NEEDS_REGISTERS };

/* The part of a stack frame that short rules follow. Small, to stay in the processor's registers. */
struct frame {
    uint64_t pc, sp, fp;
    bool is_interrupted; /* pc is not a return address */
    bool is_by_chain;    /* it was reached through a frame pointer */
    bool has_registers;  /* the walker's registers are this stack frame's */
};

struct walker {
    const struct tl_unwinder *unwinder;
    const struct tl_memory *memory;
    struct tl_registers registers;
    unsigned sp, fp; /* their numbers */
    bool is_arm, whole_rows_only;
};

static void describe_plt(const struct tl_unwinder *unwinder, uint32_t depth, struct tl_row *row) {
    *row = (struct tl_row){.cfa = {.kind = TL_RULE_REGISTER, .base = TL_AARCH64_SP, .offset = depth},
                           .return_register = TL_AARCH64_LR};
    if (unwinder->machine == EM_AARCH64) return;
    row->cfa.base = TL_X86_64_SP;
    row->cfa.offset += WORD;
    row->return_register = TL_X86_64_PC;
    row->registers[TL_X86_64_PC] = (struct tl_rule){.kind = TL_RULE_AT_OFFSET, .offset = -WORD};
}

static enum kind find_row(const struct tl_unwinder *unwinder, uint64_t address, struct tl_row *row,
                          bool *is_signal_frame) {
    struct tl_unwind_module module = {0};
    struct tl_fde fde;
    if (!unwinder->find(unwinder->context, address, &module)) return NOT_CODE;
    address -= module.bias;
    if (module.is_plt) {
        describe_plt(unwinder, module.plt_depth, row);
        return WHOLE_ROW;
    }
    if (!tl_eh_frame_find(&module.frame, address, &fde))
        return tl_eh_frame_find(&module.frame, address + 1, &fde) && !fde.cie.is_signal_frame
                   ? BEFORE_FUNCTION
                   : FRAME_POINTER;
    if (!tl_fde_row(&fde, address, row)) return FRAME_POINTER;
    *is_signal_frame = fde.cie.is_signal_frame;
    return row->registers[row->return_register].kind == TL_RULE_UNDEFINED ? OUTERMOST : WHOLE_ROW;
}

static bool shorten_offset(const struct tl_rule *rule, int16_t *offset) {
    *offset = rule->kind == TL_RULE_AT_OFFSET ? (int16_t)rule->offset : 0;
    return rule->kind == TL_RULE_SAME || (*offset && *offset == rule->offset);
}

__attribute__((noinline)) static union short_rule make_rule(const struct walker *walker, uint64_t address) {
    struct tl_row row;
    bool is_signal_frame = false;
    enum kind kind = find_row(walker->unwinder, address, &row, &is_signal_frame);
    union short_rule rule = {.kind = kind};
    if (kind != WHOLE_ROW || is_signal_frame) return rule;
    bool is_short = row.cfa.kind == TL_RULE_REGISTER && (uint64_t)row.cfa.offset < MAX_CFA_OFFSET &&
                    (row.cfa.base == walker->sp || row.cfa.base == walker->fp) &&
                    row.registers[walker->sp].kind == TL_RULE_SAME &&
                    shorten_offset(&row.registers[walker->fp], &rule.fp_offset) &&
                    shorten_offset(&row.registers[row.return_register], &rule.return_offset) &&
                    (rule.return_offset || row.return_register == TL_AARCH64_LR);
    if (!is_short) return rule;
    rule.kind = row.cfa.base == walker->sp ? FROM_SP : FROM_FP;
    rule.cfa_offset = (uint32_t)row.cfa.offset;
    return rule;
}

static uint64_t scramble(uint64_t value) {
    return value * 0x9e3779b97f4a7c15;
}

/* An entry's check mixes its address with its rule, so one that two writers tore matches nothing. That is why
 * relaxed order is enough. Each address has two places. */
static inline union short_rule rule_for(const struct walker *walker, uint64_t address) {
    struct tl_unwind_cache_entry *cache = walker->unwinder->cache;
    size_t place = (scramble(address) >> 32) * walker->unwinder->cache_size >> 32;
    union short_rule rule;
    for (size_t way = 0; way < 2; way++) {
        rule.bits = atomic_load_explicit(&cache[place ^ way].rule, memory_order_relaxed);
        uint64_t check = atomic_load_explicit(&cache[place ^ way].check, memory_order_relaxed);
        if (TL_LIKELY(check == (address ^ scramble(rule.bits)))) return rule;
    }
    if (!walker->unwinder->find) return (union short_rule){.kind = WHOLE_ROW};
    if (!rule.bits && atomic_load_explicit(&cache[place].rule, memory_order_relaxed)) place ^= 1;
    rule = make_rule(walker, address);
    if (rule.kind == NOT_CODE) return rule; /* code may yet be mapped there */
    atomic_store_explicit(&cache[place].rule, rule.bits, memory_order_relaxed);
    atomic_store_explicit(&cache[place].check, address ^ scramble(rule.bits), memory_order_relaxed);
    return rule;
}

void tl_unwinder_forget(const struct tl_unwinder *unwinder) {
    for (size_t i = 0; i < unwinder->cache_size; i++) {
        atomic_store_explicit(&unwinder->cache[i].rule, 0, memory_order_relaxed);
        atomic_store_explicit(&unwinder->cache[i].check, 0, memory_order_relaxed);
    }
}

/* In an epilogue, rules still name the slots of registers that have been popped. A copied stack lacks those,
 * and then `*value` is right as it is. */
static inline bool read_saved(const struct walker *walker, uint64_t slot, uint64_t sp, uint64_t *value) {
    return tl_memory_read(walker->memory, slot, value) || slot < sp;
}

static inline enum step step_short(const struct walker *walker, union short_rule rule, struct frame *frame) {
    uint64_t cfa = (rule.kind == FROM_SP ? frame->sp : frame->fp) + rule.cfa_offset;
    /* On AArch64 the chain gives no stack pointer, but the frame pointer shows where it was itself saved. */
    if (TL_UNLIKELY(frame->is_by_chain && walker->is_arm && rule.fp_offset))
        cfa = frame->fp - (uint64_t)rule.fp_offset;
    uint64_t pc;
    if (TL_LIKELY(rule.return_offset)) {
        if (cfa <= frame->sp || !tl_memory_read(walker->memory, cfa + (uint64_t)rule.return_offset, &pc))
            return STUCK;
    } else if (!frame->is_interrupted || !frame->has_registers ||
               !tl_register_get(&walker->registers, TL_AARCH64_LR, &pc)) {
        return STUCK;
    }
    uint64_t fp = frame->fp;
    if (rule.fp_offset && !read_saved(walker, cfa + (uint64_t)rule.fp_offset, frame->sp, &fp)) return STUCK;
    *frame = (struct frame){.pc = pc, .sp = cfa, .fp = fp};
    return pc ? STEPPED : FINISHED;
}

static inline enum step step_by_chain(const struct walker *walker, struct frame *frame) {
    if (!frame->fp && frame->is_by_chain) return FINISHED;
    uint64_t fp, pc;
    if (frame->fp < frame->sp || frame->fp % WORD || !tl_memory_read(walker->memory, frame->fp, &fp) ||
        !tl_memory_read(walker->memory, frame->fp + WORD, &pc) || !pc)
        return STUCK;
    *frame = (struct frame){.pc = pc, .sp = frame->fp + FRAME_RECORD, .fp = fp, .is_by_chain = true};
    return STEPPED;
}

/* AArch64's trampoline has no unwind information. Its stack frame is known by the magic number of the vector
 * registers, and by the copy of the frame pointer that the chain leads through. Offsets are the kernel's. */
__attribute__((noinline)) static bool step_by_signal_frame(struct walker *walker, struct frame *frame) {
    enum { REGISTERS = 312, PC = REGISTERS + TL_REGISTER_COUNT * WORD, VECTORS = 592 };
    const uint64_t vectors_header = 0x21046508001;
    const struct tl_memory *memory = walker->memory;
    struct tl_registers saved = {.known = UINT32_MAX};
    uint64_t header, chained;
    if (frame->fp <= frame->sp + VECTORS || !tl_memory_read(memory, frame->sp + VECTORS, &header) ||
        header != vectors_header || !tl_memory_read(memory, frame->fp, &chained) ||
        !tl_memory_read(memory, frame->sp + PC, &saved.pc))
        return false;
    for (uint64_t i = 0; i < TL_REGISTER_COUNT; i++)
        if (!tl_memory_read(memory, frame->sp + REGISTERS + i * WORD, &saved.values[i])) return false;
    if (saved.values[TL_AARCH64_FP] != chained) return false;
    walker->registers = saved;
    *frame = (struct frame){saved.pc, saved.values[TL_AARCH64_SP], chained, .is_interrupted = true,
                            .has_registers = true};
    return true;
}

static bool recover(const struct walker *walker, const struct tl_rule *rule, unsigned number, uint64_t cfa,
                    uint64_t *value) {
    const struct tl_registers *registers = &walker->registers;
    uint64_t slot = cfa + (uint64_t)rule->offset;
    switch (rule->kind) {
    case TL_RULE_SAME: return tl_register_get(registers, number, value);
    case TL_RULE_IS_OFFSET: *value = slot; return true;
    case TL_RULE_IS_EXPRESSION: return tl_evaluate(rule, registers, walker->memory, &cfa, value);
    case TL_RULE_REGISTER: return tl_register_get(registers, rule->base, value);
    case TL_RULE_AT_EXPRESSION:
        return tl_evaluate(rule, registers, walker->memory, &cfa, &slot) &&
               tl_memory_read(walker->memory, slot, value);
    case TL_RULE_AT_OFFSET:
        return tl_memory_read(walker->memory, slot, value) ||
               (slot < registers->values[walker->sp] && tl_register_get(registers, number, value));
    default: return false;
    }
}

static bool find_cfa(const struct walker *walker, const struct tl_rule *rule, uint64_t *cfa) {
    if (rule->kind == TL_RULE_IS_EXPRESSION)
        return tl_evaluate(rule, &walker->registers, walker->memory, NULL, cfa);
    if (!tl_register_get(&walker->registers, rule->base, cfa)) return false;
    *cfa += (uint64_t)rule->offset;
    return true;
}

__attribute__((noinline)) static enum step step_by_row(struct walker *walker, uint64_t *address,
                                                       struct frame *frame) {
    struct tl_row row;
    bool is_signal_frame = false;
    if (find_row(walker->unwinder, *address, &row, &is_signal_frame) != WHOLE_ROW) return STUCK;
    if (is_signal_frame) *address = frame->pc; /* nothing called a trampoline */
    if (!frame->has_registers) {
        walker->registers.known = 0;
        tl_register_set(&walker->registers, walker->sp, frame->sp);
        tl_register_set(&walker->registers, walker->fp, frame->fp);
    }
    if (!walker->is_arm) tl_register_set(&walker->registers, TL_X86_64_PC, frame->pc);

    uint64_t cfa, value;
    if (!find_cfa(walker, &row.cfa, &cfa)) return NEEDS_REGISTERS;
    struct tl_registers caller = {0};
    for (unsigned number = 0; number < TL_REGISTER_COUNT; number++)
        if (recover(walker, &row.registers[number], number, cfa, &value))
            tl_register_set(&caller, number, value);
    if (row.registers[walker->sp].kind == TL_RULE_SAME) tl_register_set(&caller, walker->sp, cfa);
    if (!tl_register_get(&caller, row.return_register, &caller.pc)) return NEEDS_REGISTERS;
    /* Only a signal may lead to another stack, and only interrupted code can have used none. */
    uint64_t sp = caller.values[walker->sp];
    if (!is_signal_frame && (sp < frame->sp || (sp == frame->sp && !frame->is_interrupted))) return STUCK;

    walker->registers = caller;
    *frame = (struct frame){caller.pc, sp, caller.values[walker->fp], .is_interrupted = is_signal_frame,
                            .has_registers = true};
    return caller.pc || is_signal_frame ? STEPPED : FINISHED;
}

static inline enum step step(struct walker *walker, union short_rule rule, uint64_t *address,
                             struct frame *frame) {
    if (TL_LIKELY((rule.kind == FROM_SP || rule.kind == FROM_FP) && !walker->whole_rows_only))
        return step_short(walker, rule, frame);
    if (rule.kind == OUTERMOST) return FINISHED;
    /* A fiber's stack begins with a return address that no call has left. makecontext plants a function's
     * start, and Boost one that it also puts in the frame pointer. */
    if (rule.kind == BEFORE_FUNCTION && !frame->is_interrupted) {
        *address = frame->pc;
        return FINISHED;
    }
    if (rule.kind == BEFORE_FUNCTION) rule.kind = FRAME_POINTER;
    if (rule.kind == FRAME_POINTER && !frame->is_interrupted && frame->fp == frame->pc) return FINISHED;
    if (rule.kind == FRAME_POINTER && !walker->is_arm) return step_by_chain(walker, frame);
    struct frame copy = *frame; /* so that the address of `*frame` never leaves the loop */
    if (rule.kind == FRAME_POINTER) {
        if (!step_by_signal_frame(walker, &copy)) return step_by_chain(walker, frame);
        *address = frame->pc;
        *frame = copy;
        return STEPPED;
    }
    enum step result = step_by_row(walker, address, &copy);
    *frame = copy;
    return result;
}

/* Ends on STEPPED if `addresses` is full. */
static enum step walk(struct walker *walker, uint64_t *addresses, size_t capacity, struct tl_walk *done) {
    struct frame frame = {.pc = walker->registers.pc, .is_interrupted = true, .has_registers = true};
    frame.sp = walker->registers.values[walker->sp];
    frame.fp = walker->registers.values[walker->fp];
    enum step result = STEPPED;
    size_t count = 0;
    uint64_t guessed_at = 0;
    union short_rule rule = {0};
    while (result == STEPPED && count < capacity) {
        uint64_t address = frame.pc - !frame.is_interrupted;
        rule = rule_for(walker, address);
        addresses[count] = address;
        if (TL_UNLIKELY(rule.kind == FRAME_POINTER) && !guessed_at) guessed_at = frame.sp;
        if (rule.kind == NOT_CODE) {
            count += frame.is_interrupted; /* the thread really was there, but a return address is garbage */
            result = STUCK;
        } else if (TL_UNLIKELY(rule.kind == WHOLE_ROW) && !walker->unwinder->find) {
            result = STUCK;
        } else {
            result = step(walker, rule, &addresses[count++], &frame);
            frame.pc &= ~walker->unwinder->signature_bits;
        }
    }
    *done = (struct tl_walk){.count = count,
                             .sp = frame.sp,
                             .guessed_at = guessed_at,
                             .is_at_root = rule.kind == OUTERMOST,
                             .lacks_rule = rule.kind == WHOLE_ROW && !walker->unwinder->find};
    return result;
}

struct tl_walk tl_unwind(const struct tl_unwinder *unwinder, const struct tl_registers *registers,
                         const struct tl_memory *memory, uint64_t *addresses, size_t capacity) {
    struct walker walker;
    walker.unwinder = unwinder;
    walker.memory = memory;
    walker.is_arm = unwinder->machine == EM_AARCH64;
    walker.sp = walker.is_arm ? TL_AARCH64_SP : TL_X86_64_SP;
    walker.fp = walker.is_arm ? TL_AARCH64_FP : TL_X86_64_FP;
    struct tl_walk done = {0};
    enum step result = NEEDS_REGISTERS;
    for (int attempt = 0; attempt < 2 && result == NEEDS_REGISTERS; attempt++) {
        walker.registers = *registers;
        walker.whole_rows_only = attempt;
        result = walk(&walker, addresses, capacity, &done);
    }
    done.end = result == STEPPED ? TL_WALK_TOO_DEEP : result == FINISHED ? TL_WALK_WHOLE : TL_WALK_CUT;
    return done;
}
