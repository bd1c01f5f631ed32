#include "recorder/inject/cpu.h"

#include "core/hold/x86_64/held.h"

#include <elf.h>
#include <sys/ptrace.h>

enum { DIRECTION_FLAG = 1 << 10, USER_CODE_SEGMENT = 0x33 };

const struct tl_relocation_kinds tl_cpu_relocations = {R_X86_64_RELATIVE, R_X86_64_TPOFF64, R_X86_64_GLOB_DAT,
                                                       R_X86_64_JUMP_SLOT};

bool tl_cpu_read(pid_t tid, struct tl_thread_state *state) {
    if (ptrace(PTRACE_GETREGS, tid, NULL, &state->registers)) return false;
    state->thread_pointer = state->registers.fs_base;
    return true;
}

bool tl_cpu_write(pid_t tid, const struct tl_thread_state *state) {
    return !ptrace(PTRACE_SETREGS, tid, NULL, &state->registers);
}

uint64_t tl_cpu_pc(const struct tl_thread_state *state) {
    return state->registers.rip;
}

uint64_t tl_cpu_sp(const struct tl_thread_state *state) {
    return state->registers.rsp;
}

void tl_cpu_set_pc(struct tl_thread_state *state, uint64_t pc) {
    state->registers.rip = pc;
}

bool tl_cpu_is_finishing(const struct tl_thread_state *state) {
    return tl_held_is_finishing(&state->registers);
}

enum tl_cut_remedy tl_cpu_mend(pid_t tid, struct tl_thread_state *state, struct tl_blocking blocking,
                               struct tl_cut_call *call) {
    return tl_held_mend(tid, &state->registers, blocking, call);
}

static void set_arguments(struct user_regs_struct *registers, const uint64_t arguments[6]) {
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
}

void tl_cpu_change_call(struct tl_thread_state *state, const struct tl_cut_call *call) {
    set_arguments(&state->registers, (const uint64_t *)call->arguments);
}

uint64_t tl_cpu_divert_to_finisher(pid_t tid, struct tl_thread_state *state, struct tl_cut_call *call,
                                   uint64_t finisher, struct tl_buffer *frame) {
    (void)tid;
    uint64_t address = tl_held_divert_to_finisher(&state->registers, call, finisher);
    tl_put(frame, call, sizeof *call);
    return address;
}

/* What the kernel would do on the way out of the stop. */
static void restart_system_call(struct user_regs_struct *registers) {
    long result = (long)registers->rax;
    bool goes_on = result == TL_RESTART_WHERE_IT_WAS;
    bool begins_again = result >= TL_RESTART_UNLESS_HANDLED && result <= TL_RESTART_IF_ALLOWED;
    if ((long)registers->orig_rax >= 0 && (goes_on || begins_again)) {
        registers->rax = goes_on ? SYS_restart_syscall : registers->orig_rax;
        registers->rip -= TL_SYSCALL_SIZE;
    }
    registers->orig_rax = UINT64_MAX;
}

uint64_t tl_cpu_divert(pid_t tid, struct tl_thread_state *state, uint64_t trampoline,
                       const struct tl_remote_call *remote_call, struct tl_buffer *frame) {
    (void)tid;
    struct user_regs_struct *r = &state->registers;
    restart_system_call(r);
    uint64_t words[] = {
        state->signal_mask, r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->r8, r->r9, r->r10, r->r11,
        r->eflags,          r->rip};
    tl_put(frame, words, sizeof words);
    r->rbx = r->rsp - TL_RED_ZONE - sizeof words;
    r->rsp = (remote_call->stack ? remote_call->stack : r->rbx) & ~(uint64_t)15;
    r->rip =
        trampoline + (remote_call->function ? (uintptr_t)tl_trampoline_call - (uintptr_t)tl_trampoline : 0);
    r->rax = remote_call->function ? remote_call->function : (uint64_t)remote_call->number;
    r->eflags &= ~(uint64_t)DIRECTION_FLAG;
    set_arguments(r, remote_call->arguments);
    return r->rbx;
}

long tl_cpu_result(const struct tl_thread_state *state) {
    return (long)state->registers.rbx;
}

/* The kernel puts the vector registers just above the context and the siginfo. */
bool tl_cpu_signal_frame(const uint64_t *words, size_t count, uint64_t address,
                         struct tl_signal_frame *frame) {
    enum { VECTORS = offsetof(ucontext_t, uc_mcontext.fpregs) / sizeof *words, FARTHEST_VECTORS = 1024 };
    if (count <= TL_CONTEXT_MASK || (uint16_t)words[TL_CONTEXT_REGISTERS + REG_CSGSFS] != USER_CODE_SEGMENT ||
        words[VECTORS] - address > FARTHEST_VECTORS)
        return false;
    *frame = (struct tl_signal_frame){words[TL_CONTEXT_PC], words[TL_CONTEXT_REGISTERS + REG_RSP],
                                      words[TL_CONTEXT_MASK]};
    return true;
}

/* The room is tcbhead_t's __glibc_unused2, where the loader saved vector registers until glibc 2.23. */
bool tl_cpu_control_block(int64_t robust_list, struct tl_control_block *block) {
    enum { ROBUST_LIST = 0x2e0, TID = 0x2d0, ROOM = 0x80, ROOM_SIZE = 512 };
    *block = (struct tl_control_block){TID, ROOM, ROOM_SIZE};
    return robust_list == ROBUST_LIST;
}

/* A system call keeps them all. */
void tl_cpu_save_volatile(pid_t tid, struct tl_buffer *saved) {
    (void)tid;
    (void)saved;
}

void tl_cpu_restore_volatile(pid_t tid, const struct tl_buffer *saved) {
    (void)tid;
    (void)saved;
}
