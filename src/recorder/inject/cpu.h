/* All that the injector knows about the processor, and about glibc's layout on it. */
#ifndef TL_RECORDER_INJECT_CPU_H
#define TL_RECORDER_INJECT_CPU_H

#include "core/base/buffer.h"
#include "core/hold/cut_call.h"

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

struct tl_thread_state {
    struct user_regs_struct registers;
    uint64_t thread_pointer;
    uint64_t signal_mask;
};

/* The trampoline is code that runs at any address. It makes a remote call, and then restores the thread by
 * itself from a frame on its stack, so a diverted thread does not need its tracer. Its last system call
 * restores the signal mask, and ends at tl_trampoline_done. */
extern const uint8_t tl_trampoline[], tl_trampoline_call[], tl_trampoline_done[], tl_trampoline_end[];

struct tl_remote_call {
    uint64_t function; /* 0 for a system call */
    uint64_t stack;    /* for the function; 0 for the thread's own */
    long number;
    uint64_t arguments[6];
};

/* These two take a stopped tracee. Reading leaves the signal mask alone, and writing sets the general
 * registers alone. */
bool tl_cpu_read(pid_t tid, struct tl_thread_state *state);
bool tl_cpu_write(pid_t tid, const struct tl_thread_state *state);
/* The other registers that a system call would change. */
void tl_cpu_save_volatile(pid_t tid, struct tl_buffer *saved);
void tl_cpu_restore_volatile(pid_t tid, const struct tl_buffer *saved);

uint64_t tl_cpu_pc(const struct tl_thread_state *state);
uint64_t tl_cpu_sp(const struct tl_thread_state *state);
void tl_cpu_set_pc(struct tl_thread_state *state, uint64_t pc);

/* Whether the thread is in a system call of the finisher's; see core/hold/cut_call.h. Ask before tl_cpu_mend.
 */
bool tl_cpu_is_finishing(const struct tl_thread_state *state);
/* Resumes a system call that the stop has cut short, as far as changing registers can do that. `call` is the
 * one that tl_blocking_of found, and becomes the one that needs the finisher. */
enum tl_cut_remedy tl_cpu_mend(pid_t tid, struct tl_thread_state *state, struct tl_blocking blocking,
                               struct tl_cut_call *call);
/* Gives other arguments to a call that will begin again. */
void tl_cpu_change_call(struct tl_thread_state *state, const struct tl_cut_call *call);
/* Diverts the thread to the finisher, as tl_cpu_divert does for a remote call. */
uint64_t tl_cpu_divert_to_finisher(pid_t tid, struct tl_thread_state *state, struct tl_cut_call *call,
                                   uint64_t finisher, struct tl_buffer *frame);

/* Changes the state to one that runs the remote call, and fills `frame`, which belongs at the address
 * returned. */
uint64_t tl_cpu_divert(pid_t tid, struct tl_thread_state *state, uint64_t trampoline,
                       const struct tl_remote_call *remote_call, struct tl_buffer *frame);
/* The result of a remote system call, in a thread that is at tl_trampoline_done. */
long tl_cpu_result(const struct tl_thread_state *state);

struct tl_signal_frame {
    uint64_t pc, sp, signal_mask;
};

/* Whether these words of a stack, which lie at `address`, begin the context that a signal has interrupted. */
bool tl_cpu_signal_frame(const uint64_t *words, size_t count, uint64_t address,
                         struct tl_signal_frame *frame);

/* Offsets from the thread pointer. */
struct tl_control_block {
    int64_t tid;
    int64_t room; /* which glibc leaves unused */
    uint32_t room_size;
};

/* Works the offsets out from where a thread's robust list lies. False if that is not as glibc lays it out. */
bool tl_cpu_control_block(int64_t robust_list, struct tl_control_block *block);

struct tl_relocation_kinds {
    uint32_t relative, thread_offset, data_slot, jump_slot;
};

extern const struct tl_relocation_kinds tl_cpu_relocations;

#endif
