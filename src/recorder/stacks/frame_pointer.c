/* A walk without rbp stops in the innermost function that needs it. That function's frame record, the saved
 * rbp and the return address, lies somewhere above. So do stale records of earlier calls, and following one
 * would name the wrong caller. A record is believed where the function's prologue puts it, or if it returns
 * to a call of that very function. Only x86-64's prologues are read. */
#include "recorder/stacks/frame_pointer.h"

#include "plan/instruction.h"
#include "symbols/frames.h"
#include "unwind/native.h"

#include <elf.h>
#include <string.h>

enum { WORD = 8, LONGEST_CALL = 8, MOST_CODE_READ = 8192 };

struct search {
    struct tl_address_space *space;
    const struct tl_raw_stack *stack;
    uint64_t *addresses;
    size_t capacity;
    struct tl_walk cut;
    uint64_t function; /* where the one that needs rbp starts; 0 if it has no unwind information */
};

struct code {
    struct tl_module *module; /* NULL if it has no file that can be read */
    uint64_t address;         /* in the module's own addresses */
    bool exists;
};

static struct code code_at(const struct search *search, uint64_t address) {
    const struct tl_code_range *range = tl_address_space_find(search->space, address);
    if (!range || !range->file) return (struct code){.exists = range};
    return (struct code){tl_mapped_file_load(range->file), tl_code_range_address(range, address), true};
}

static bool begins(const struct tl_instruction *instruction, const char *bytes) {
    return instruction->size >= strlen(bytes) && memcmp(instruction->bytes, bytes, strlen(bytes)) == 0;
}

/* How far it lowers rsp by a push or a constant; 0 if it does not. */
static int64_t growth(const struct tl_instruction *instruction) {
    if (instruction->is_push) return WORD;
    if (begins(instruction, "\x48\x83\xec")) return (int8_t)instruction->bytes[3]; /* sub $imm8, %rsp */
    if (begins(instruction, "\x48\x83\xc4\x80")) return 128;                       /* add $-128, %rsp */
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

struct prologue {
    uint64_t size; /* the least distance from rsp to rbp */
    bool is_exact;
};

static struct prologue read_prologue(const struct tl_module *module, uint64_t start, uint64_t end) {
    struct prologue prologue = {0};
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

enum caller { NO_CALL, SOME_CALL, CALL_OF_FUNCTION };

static enum caller caller_of_record(const struct search *search, uint64_t record) {
    uint64_t returns_to = 0;
    if (!tl_memory_read(search->stack->memory, record + WORD, &returns_to)) return NO_CALL;
    returns_to &= ~tl_signature_bits();
    struct code code = code_at(search, returns_to - 1);
    if (!code.module) return code.exists ? SOME_CALL : NO_CALL;
    uint64_t end = code.address + 1;
    enum caller caller = NO_CALL;
    for (uint64_t size = 2; size <= LONGEST_CALL; size++) {
        struct tl_instruction call;
        if (!tl_decode(code.module, end - size, end, &call) || call.size != size || call.flow != TL_FLOW_CALL)
            continue;
        if (call.is_direct && call.target - end + returns_to == search->function) return CALL_OF_FUNCTION;
        caller = SOME_CALL;
    }
    return caller;
}

static struct tl_walk walk_from(const struct search *search, uint64_t record) {
    struct tl_registers registers = *search->stack->registers;
    tl_register_set(&registers, TL_NATIVE_FP, record);
    struct tl_raw_stack stack = *search->stack;
    stack.registers = &registers;
    return tl_address_space_unwind(search->space, &stack, search->addresses, search->capacity);
}

static uint64_t end_of_copy(const struct search *search) {
    return search->stack->memory->stack.address + search->stack->memory->stack.size;
}

/* These two return the record's address, or 0. */
static uint64_t find_by_prologue(const struct search *search, struct prologue prologue) {
    uint64_t lowest = search->cut.sp + prologue.size;
    if (prologue.is_exact && caller_of_record(search, lowest) != NO_CALL &&
        walk_from(search, lowest).end == TL_WALK_WHOLE)
        return lowest;
    for (uint64_t record = lowest; record < end_of_copy(search); record += WORD)
        if (caller_of_record(search, record) == CALL_OF_FUNCTION) return record;
    return 0;
}

/* Go's code and a JIT's have no known prologue, but small stack frames: take the first whole chain. */
static uint64_t find_by_chain(const struct search *search) {
    for (uint64_t record = search->cut.sp, next = 0; tl_memory_read(search->stack->memory, record, &next);
         record += WORD)
        if (next > record && next < end_of_copy(search) && caller_of_record(search, record) != NO_CALL &&
            walk_from(search, record).end == TL_WALK_WHOLE)
            return record;
    return 0;
}

struct tl_walk tl_unwind_finding_frame_pointer(struct tl_address_space *space,
                                               const struct tl_raw_stack *stack, uint64_t *addresses,
                                               size_t capacity) {
    struct search search = {
        space, stack, addresses, capacity, tl_address_space_unwind(space, stack, addresses, capacity), 0};
    if (search.cut.end != TL_WALK_CUT || !search.cut.count) return search.cut;
    uint64_t stopped_at = addresses[search.cut.count - 1];
    struct code code = code_at(&search, stopped_at);
    struct tl_fde fde;
    if (!code.module || !tl_eh_frame_find(tl_module_eh_frame(code.module), code.address, &fde))
        return walk_from(&search, find_by_chain(&search));
    search.function = stopped_at - code.address + fde.start;
    return walk_from(&search,
                     find_by_prologue(&search, read_prologue(code.module, fde.start, code.address + 1)));
}
