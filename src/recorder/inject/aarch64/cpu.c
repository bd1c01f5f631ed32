#include "recorder/inject/cpu.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

enum {
    VECTORS_MAGIC = 0x46508001,
    LARGEST_SCALABLE_STATE = 16 << 10,
    BRANCH_TYPE = 3 << 10, /* in pstate */
    FRAME_REGISTER = 19,
    NUMBER_REGISTER = 8,
    INSTRUCTION_SIZE = 4,
};

const struct tl_relocation_kinds tl_cpu_relocations = {R_AARCH64_RELATIVE, R_AARCH64_TLS_TPREL,
                                                       R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT};

/* The kernel's record of the vector registers in a signal's context. */
struct vectors {
    uint32_t magic, size, status, control;
    uint8_t registers[32][16];
};

static size_t get_registers(pid_t tid, uintptr_t set, void *to, size_t size) {
    struct iovec place = {to, size};
    return ptrace(PTRACE_GETREGSET, tid, set, &place) ? 0 : place.iov_len;
}

static bool set_registers(pid_t tid, uintptr_t set, const void *from, size_t size) {
    return !ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){(void *)from, size});
}

bool tl_cpu_read(pid_t tid, struct tl_thread_state *state) {
    return get_registers(tid, NT_PRSTATUS, &state->registers, sizeof state->registers) &&
           get_registers(tid, NT_ARM_TLS, &state->thread_pointer, sizeof state->thread_pointer);
}

bool tl_cpu_write(pid_t tid, const struct tl_thread_state *state) {
    return set_registers(tid, NT_PRSTATUS, &state->registers, sizeof state->registers);
}

void tl_cpu_save_volatile(pid_t tid, struct tl_buffer *saved) {
    uint8_t bytes[LARGEST_SCALABLE_STATE];
    tl_put(saved, bytes, get_registers(tid, NT_ARM_SVE, bytes, sizeof bytes));
}

void tl_cpu_restore_volatile(pid_t tid, const struct tl_buffer *saved) {
    if (saved->size) set_registers(tid, NT_ARM_SVE, saved->bytes, saved->size);
}

uint64_t tl_cpu_pc(const struct tl_thread_state *state) {
    return state->registers.pc;
}

uint64_t tl_cpu_sp(const struct tl_thread_state *state) {
    return state->registers.sp;
}

void tl_cpu_set_pc(struct tl_thread_state *state, uint64_t pc) {
    state->registers.pc = pc;
}

/* The kernel has rewound a call that it will begin again. */
bool tl_cpu_is_finishing(const struct tl_thread_state *state) {
    uint64_t next = state->registers.regs[FRAME_REGISTER] ^ TL_FINISHER_MAGIC;
    return next == state->registers.pc || next == state->registers.pc + INSTRUCTION_SIZE;
}

void tl_cpu_change_call(struct tl_thread_state *state, const struct tl_cut_call *call) {
    memcpy(state->registers.regs, call->arguments, sizeof call->arguments);
    state->registers.pc = call->pc - INSTRUCTION_SIZE;
}

/* The result has replaced the first argument, which only the look before the stop can tell. */
static bool has_returned_from(pid_t tid, const struct user_regs_struct *r, struct tl_blocking blocking,
                              const struct tl_cut_call *call) {
    return call->pc == r->pc && call->number == (long)r->regs[NUMBER_REGISTER] &&
           !memcmp(call->arguments + 1, r->regs + 1, sizeof call->arguments - sizeof *call->arguments) &&
           tl_is_still_blocking(tid, blocking);
}

enum tl_cut_remedy tl_cpu_mend(pid_t tid, struct tl_thread_state *state, struct tl_blocking blocking,
                               struct tl_cut_call *call) {
    struct user_regs_struct *r = &state->registers;
    if (r->regs[FRAME_REGISTER] == (TL_FINISHER_MAGIC ^ r->pc)) {
        r->regs[FRAME_REGISTER] = r->regs[0];
        return TL_CALL_BEGINS_AGAIN;
    }
    if (!has_returned_from(tid, r, blocking, call)) return TL_CALL_IS_WHOLE;
    call->result = (long)r->regs[0];
    enum tl_cut_remedy remedy = tl_cut_call_judge(tid, call, blocking);
    if (remedy != TL_CALL_IS_WHOLE && call->result == -EINTR) tl_cpu_change_call(state, call);
    return remedy;
}

/* What rt_sigreturn restores the thread from. */
static void put_signal_frame(pid_t tid, const struct tl_thread_state *state, struct tl_buffer *frame) {
    const struct user_regs_struct *r = &state->registers;
    struct user_fpsimd_struct found = {0};
    get_registers(tid, NT_PRFPREG, &found, sizeof found);
    struct vectors vectors = {VECTORS_MAGIC, sizeof vectors, .status = found.fpsr, .control = found.fpcr};
    memcpy(vectors.registers, found.vregs, sizeof vectors.registers);
    /* The kernel ignores flags that are invalid, and so leaves the thread's signal stack as it is. */
    ucontext_t context = {.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
                          .uc_mcontext = {.sp = r->sp, .pc = r->pc, .pstate = r->pstate}};
    memcpy(&context.uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    memcpy(context.uc_mcontext.regs, r->regs, sizeof r->regs);
    memcpy(context.uc_mcontext.__reserved, &vectors, sizeof vectors);
    tl_put(frame, &(siginfo_t){0}, sizeof(siginfo_t));
    tl_put(frame, &context, sizeof context);
}

uint64_t tl_cpu_divert_to_finisher(pid_t tid, struct tl_thread_state *state, struct tl_cut_call *call,
                                   uint64_t finisher, struct tl_buffer *frame) {
    struct user_regs_struct *r = &state->registers;
    r->pc = call->pc;
    uint64_t address = (r->sp - sizeof *call - sizeof(siginfo_t) - sizeof(ucontext_t)) & ~(uint64_t)15;
    tl_cut_call_mark(call, address, finisher);
    tl_put(frame, call, sizeof *call);
    put_signal_frame(tid, state, frame);
    r->sp = address;
    r->pc = finisher;
    r->pstate &= ~(uint64_t)BRANCH_TYPE;
    r->regs[0] = 0;
    return address;
}

uint64_t tl_cpu_divert(pid_t tid, struct tl_thread_state *state, uint64_t trampoline,
                       const struct tl_remote_call *remote_call, struct tl_buffer *frame) {
    struct user_regs_struct *r = &state->registers;
    put_signal_frame(tid, state, frame);
    uint64_t address = (r->sp - frame->size) & ~(uint64_t)15;
    r->regs[FRAME_REGISTER] = address;
    r->sp = (remote_call->stack ? remote_call->stack : address) & ~(uint64_t)15;
    r->pc =
        trampoline + (remote_call->function ? (uintptr_t)tl_trampoline_call - (uintptr_t)tl_trampoline : 0);
    r->pstate &= ~(uint64_t)BRANCH_TYPE;
    r->regs[NUMBER_REGISTER] = remote_call->function ? remote_call->function : (uint64_t)remote_call->number;
    memcpy(r->regs, remote_call->arguments, sizeof remote_call->arguments);
    return address;
}

long tl_cpu_result(const struct tl_thread_state *state) {
    return (long)state->registers.regs[FRAME_REGISTER];
}

bool tl_cpu_signal_frame(const uint64_t *words, size_t count, uint64_t address,
                         struct tl_signal_frame *frame) {
    enum {
        PC = offsetof(ucontext_t, uc_mcontext.pc) / sizeof *words,
        SP = offsetof(ucontext_t, uc_mcontext.sp) / sizeof *words,
        MASK = offsetof(ucontext_t, uc_sigmask) / sizeof *words,
        VECTORS = offsetof(ucontext_t, uc_mcontext.__reserved) / sizeof *words,
    };
    if (count <= VECTORS || address % 16 || words[VECTORS] != (sizeof(struct vectors) << 32 | VECTORS_MAGIC))
        return false;
    *frame = (struct tl_signal_frame){words[PC], words[SP], words[MASK]};
    return true;
}

/* glibc's struct pthread lies below the thread pointer. It begins with 192 bytes of padding, of which it uses
 * the first few. */
bool tl_cpu_control_block(int64_t robust_list, struct tl_control_block *block) {
    enum { ROBUST_LIST = 224, TID = 208, ROOM = 16, ROOM_SIZE = 176, LARGEST = 4096 };
    int64_t start = robust_list - ROBUST_LIST;
    *block = (struct tl_control_block){start + TID, start + ROOM, ROOM_SIZE};
    return robust_list < 0 && robust_list > -LARGEST;
}
