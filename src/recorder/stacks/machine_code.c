#include "recorder/stacks/machine_code.h"

#include "code/plan/instruction.h"

#include <string.h>

enum { WORD = 8, LONGEST_CALL = 8, MOST_CODE_READ = 8192, MOST_STEPS = 64 };

static bool begins(const struct tl_instruction *instruction, const char *bytes) {
    return instruction->size >= strlen(bytes) && memcmp(instruction->bytes, bytes, strlen(bytes)) == 0;
}

/* How far it lowers rsp by a push or a constant; 0 if it does neither. */
static int64_t growth(const struct tl_instruction *instruction) {
    if (instruction->is_push) return WORD;
    if (begins(instruction, "\x48\x83\xec")) return (int8_t)instruction->bytes[3];  /* sub $imm8, %rsp */
    if (begins(instruction, "\x48\x83\xc4")) return -(int8_t)instruction->bytes[3]; /* add $imm8, %rsp */
    int32_t amount = 0;
    if (begins(instruction, "\x48\x81\xec"))
        memcpy(&amount, instruction->bytes + 3, sizeof amount); /* imm32 */
    return amount;
}

/* Alignment and alloca: an and, a sub of a register or a mov from one, into rsp. */
static bool moves_stack_freely(const struct tl_instruction *instruction) {
    const uint8_t *bytes = instruction->bytes;
    if (begins(instruction, "\x48\x83\xe4") || begins(instruction, "\x48\x81\xe4")) return true;
    return instruction->size == 3 && (bytes[0] & 0xfb) == 0x48 && (bytes[1] == 0x29 || bytes[1] == 0x89) &&
           (bytes[2] & 0xc7) == 0xc4;
}

struct tl_frame_size tl_read_frame_size(const struct tl_module *module, uint64_t start, uint64_t end) {
    struct tl_frame_size prologue = {0};
    if (module->machine != EM_X86_64) return prologue;
    bool has_frame = false, is_over = false;
    struct tl_instruction instruction;
    for (uint64_t at = start;
         at < TL_MIN(end, start + MOST_CODE_READ) && tl_decode(module, at, end, &instruction);
         at += instruction.size) {
        if (!has_frame) {
            has_frame = prologue.is_exact = begins(&instruction, "\x48\x89\xe5"); /* mov %rsp, %rbp */
            continue;
        }
        if (moves_stack_freely(&instruction)) prologue.is_exact = false;
        is_over |= instruction.flow != TL_FLOW_NEXT;
        if (!is_over && growth(&instruction) > 0) prologue.size += (uint64_t)growth(&instruction);
    }
    return prologue;
}

enum tl_call_match tl_call_before(const struct tl_module *module, uint64_t address, uint64_t function) {
    enum tl_call_match match = TL_NO_CALL;
    for (uint64_t size = 2; size <= LONGEST_CALL; size++) {
        struct tl_instruction call;
        if (!tl_decode(module, address - size, address, &call) || call.size != size ||
            call.flow != TL_FLOW_CALL)
            continue;
        if (call.is_direct && call.target == function) return TL_CALL_OF_FUNCTION;
        match = TL_SOME_CALL;
    }
    return match;
}

/* Errs towards yes: any wide instruction that may have rsp as an operand, and any move into rbp. */
static bool may_change_frame(const struct tl_instruction *instruction) {
    enum { RSP = 4, RBP = 5 };
    if (instruction->is_push || instruction->is_pop || begins(instruction, "\x0f\x05"))
        return true; /* syscall */
    const uint8_t *bytes = instruction->bytes;
    if (instruction->size < 3 || (bytes[0] & 0xf8) != 0x48 || growth(instruction)) return false;
    unsigned first = (bytes[2] >> 3 & 7) | (bytes[0] & 4) << 1;
    unsigned second = bytes[2] >= 0xc0 ? (bytes[2] & 7) | (bytes[0] & 1) << 3 : 0;
    bool is_load = bytes[1] == 0x8b || bytes[1] == 0x8d;
    return first == RSP || second == RSP || second == RBP || (is_load && first == RBP);
}

/* Breadth first, so that a loop does not use up the steps. */
bool tl_find_return_slot(const struct tl_module *module, uint64_t address, uint64_t *offset) {
    struct step {
        uint64_t address;
        int64_t offset;
    } steps[MOST_STEPS + 1] = {{address, 0}};
    if (module->machine != EM_X86_64) return false;
    for (size_t i = 0, count = 1; i < count; i++) {
        struct tl_instruction instruction;
        if (!tl_decode(module, steps[i].address, UINT64_MAX, &instruction) ||
            may_change_frame(&instruction) || instruction.flow == TL_FLOW_CALL)
            continue;
        int64_t after = steps[i].offset - growth(&instruction);
        if (instruction.flow == TL_FLOW_RETURN) {
            *offset = (uint64_t)after;
            return after >= 0;
        }
        if (count >= MOST_STEPS) continue;
        if (instruction.is_direct) steps[count++] = (struct step){instruction.target, after};
        if (tl_goes_on(&instruction)) steps[count++] = (struct step){tl_end_of(&instruction), after};
    }
    return false;
}
