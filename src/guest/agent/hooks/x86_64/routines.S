/* The agent's routines, which write events to the rings. */
#include "guest/agent/hooks/targets.h"
#include "core/protocol/plan.h"
#include "guest/patch/x86_64/routine.inc"
#include "core/ring/rseq.inc"
#include "core/ring/writer.h"

/* From the stack pointer after ENTER. */
#define TAG 48
#define TARGET 56
#define PROGRAM_SP (TAG + STUB_BYTES)
/* In a slot of `pending` that two stack pointers have wanted: every exit that maps there is recorded. */
#define ALWAYS 1

/* After an early return. Clang's assembler keeps its own count of the offset, which a restore does not
 * reset. */
.macro RESUME_FRAME offset
    .cfi_restore_state
    .cfi_def_cfa_offset \offset
.endm

.macro ENTER
    SAVE rax, rcx, rdx, rsi
    SAVE_FLAGS
.endm

.macro LEAVE_ROUTINE
    .cfi_remember_state
    RESTORE_FLAGS
    RESTORE rsi, rdx, rcx, rax
    ret $STUB_BYTES
    RESUME_FRAME TAG
.endm

/* Calls C with %rax and %rsi as arguments; the result is in %rax. Keeps the registers that ENTER does not. */
.macro CALL_C function
    SAVE rdi, r8, r9, r10, r11
    mov %rax, %rdi
    PUSH_FLAGS_AND_CALL \function
    testb $4, 1(%rsp) /* the direction flag */
    jz .Lforwards\@
    std
.Lforwards\@:
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    RESTORE r11, r10, r9, r8, rdi
.endm

/* Writes the event as core/ring/writer.h describes, and leaves the routine. */
.macro WRITE_AND_LEAVE timed
    mov tl_ring_thread@gottpoff(%rip), %rcx
    mov %fs:TL_THREAD_EPOCH(%rcx), %rdx
    mov %fs:TL_THREAD_RSEQ_CS(%rcx), %rsi
    lea .Lsection\@(%rip), %rax
    mov %rax, (%rsi)
.Lstart\@:
    cmp tl_ring_fixed_state(%rip), %rdx
    jne .Lslow\@
    mov %fs:TL_THREAD_RING(%rcx), %rcx
    mov TL_RING_HEAD(%rcx), %rsi
    cmp TL_RING_LIMIT(%rcx), %rsi
    jae .Lslow\@
    and TL_RING_MASK(%rcx), %rsi
    add TL_RING_SLOTS(%rcx), %rsi
    prefetchw TL_WRITE_AHEAD(%rsi)
    .if \timed
    rdtsc
    mov %eax, (%rsi)
    mov %edx, 4(%rsi)
    .endif
    lea PROGRAM_SP(%rsp), %rax
    mov %rax, 7(%rsi)
    mov TAG(%rsp), %eax
    mov %eax, 12(%rsi)
    addq $TL_SLOT_SIZE, TL_RING_HEAD(%rcx)
.Ldone\@:
    LEAVE_ROUTINE
    RSEQ_SIGNATURE
.Lslow\@:
    mov TAG(%rsp), %eax
    lea PROGRAM_SP(%rsp), %rsi
    CALL_C tl_ring_write
    jmp .Ldone\@
    RSEQ_DESCRIPTOR .data.rel.ro, .Lsection\@, .Lstart\@, .Ldone\@, .Lslow\@
.endm

/* Points %rsi at the slot of `pending` for the program's stack pointer, which it leaves in %rdx. crc32 is the
 * one hash that keeps the flags. */
.macro FIND_PENDING sp=PROGRAM_SP, base=rsp
    lea \sp(%\base), %rdx
    mov $0, %eax
    crc32 %rdx, %rax
    movzwl %ax, %eax
    lea pending(%rip), %rsi
    lea (%rsi,%rax,8), %rsi
.endm

/* Like ENTER, but returns at once, with no need to save flags, if that slot is empty. */
.macro ENTER_IF_PENDING
    SAVE rax, rcx, rdx, rsi
    FIND_PENDING (PROGRAM_SP-8)
    mov (%rsi), %rcx
    jrcxz .Lempty\@
    jmp .Lfilled\@
.Lempty\@:
    .cfi_remember_state
    RESTORE rsi, rdx, rcx, rax
    ret $STUB_BYTES
    RESUME_FRAME (TAG-8)
.Lfilled\@:
    SAVE_FLAGS
    cmp %rdx, %rcx
    je .Lpending\@
    cmp $ALWAYS, %rcx
    jne .Lleave
.Lpending\@:
.endm

/* Leaves the TL_TARGET_* of the jump's target in %eax. */
.macro CLASSIFY_TARGET
    mov TARGET(%rsp), %rdx
    xor %eax, %eax
    crc32 %rdx, %rax
    and $(TL_KNOWN_TARGETS - 1), %eax
    lea tl_known_targets(%rip), %rsi
    lea (,%rdx,4), %rcx
    xor (%rsi,%rax,8), %rcx
    mov %rcx, %rax
    shr $2, %rcx
    jz .Lknown\@
    mov %rdx, %rax
    lea PROGRAM_SP(%rsp), %rsi
    CALL_C tl_target_take
.Lknown\@:
.endm

/* For TL_TARGET_CALLED: calls the jump's target, has that routine record an event of that kind, and returns
 * to the program's caller. The stub is never gone back to, so unwinders skip it, and its return address makes
 * room for the mark of core/protocol/injection.h. */
.macro CALL_TARGET kind, routine
    movb $\kind, TAG+3(%rsp)
    .cfi_def_cfa_offset TAG + STUB_BYTES + 8
    .cfi_rel_offset rsi, 8
    .cfi_rel_offset rdx, 16
    .cfi_rel_offset rcx, 24
    .cfi_rel_offset rax, 32
    lea TAG-8(%rsp), %rax
    not %rax
    lea .Lmarked\@(%rip), %rcx
    xor %rcx, %rax
    mov %rax, TAG-8(%rsp)
    RESTORE_FLAGS
    RESTORE rsi, rdx, rcx, rax
    .rept TL_CALLED_STACK_BYTES / 8
    push (8 + STUB_BYTES + TL_CALLED_STACK_BYTES)(%rsp)
    .cfi_adjust_cfa_offset 8
    .endr
    call *(TL_CALLED_STACK_BYTES + 16)(%rsp)
.Lmarked\@:
    movq $0, TL_CALLED_STACK_BYTES(%rsp)
    add $(TL_CALLED_STACK_BYTES + 8), %rsp
    .cfi_adjust_cfa_offset -(TL_CALLED_STACK_BYTES + 8)
    call *tl_guarded_routines + 8 * \routine(%rip)
    .cfi_def_cfa_offset 8
    ret
.endm

    .text

ROUTINE tl_routine_event
    ENTER
.Ltimed:
    WRITE_AND_LEAVE 1
END tl_routine_event

ROUTINE tl_routine_tail
    ENTER
.Luntimed:
    WRITE_AND_LEAVE 0
.Lleave:
    LEAVE_ROUTINE
END tl_routine_tail

ROUTINE tl_routine_tail_pending
    ENTER
.Lset_pending:
    FIND_PENDING
    xor %eax, %eax
    lock cmpxchg %rdx, (%rsi)
    je .Luntimed
    cmp %rdx, %rax
    je .Luntimed
    movq $ALWAYS, (%rsi)
    jmp .Luntimed
END tl_routine_tail_pending

ROUTINE tl_routine_if_pending
    ENTER_IF_PENDING
.Lclear_pending:
    mov %rdx, %rax
    xor %ecx, %ecx
    lock cmpxchg %rcx, (%rsi)
    jmp .Ltimed
END tl_routine_if_pending

/* The tag is that of a TL_SLOT_TAIL. */
ROUTINE tl_routine_indirect
    ENTER
    CLASSIFY_TARGET
    cmp $TL_TARGET_HOOKED, %eax
    jb .Lleave
    je .Luntimed
    cmp $TL_TARGET_FOLLOWED, %eax
    je .Lset_pending
    cmp $TL_TARGET_CALLED, %eax
    je 1f
    movb $TL_SLOT_ESCAPE, TAG+3(%rsp)
    jmp .Ltimed
1:  CALL_TARGET TL_SLOT_END, TL_PLAIN_ROUTINE
END tl_routine_indirect

/* The tag is that of a TL_SLOT_ESCAPE. */
ROUTINE tl_routine_indirect_if_pending
    ENTER_IF_PENDING
    CLASSIFY_TARGET
    cmp $TL_TARGET_LOST, %eax
    jb .Lleave
    ja 1f
    FIND_PENDING
    jmp .Lclear_pending
1:  CALL_TARGET TL_SLOT_RETURN, TL_IF_PENDING_ROUTINE
END tl_routine_indirect_if_pending

/* Only at the entry of ordinary C functions, so it may return its verdict in the flags: zero to go on. */
ROUTINE tl_routine_intercept
    cmpl $TL_FIRST_WRAP, 8(%rsp)
    jge tl_routine_wrap /* the tags of polls are negative */
    SAVE rax, r9, r8, rcx, rdx, rsi, rdi /* a struct tl_intercept_call */
    mov 64(%rsp), %eax
    mov %rsp, %rsi
    CALL_C tl_intercept
    test %al, %al
    RESTORE rdi, rsi, rdx, rcx, r8, r9, rax
    ret $STUB_BYTES
END tl_routine_intercept

/* C code surrounds these probes, so the direction flag is clear. */
ROUTINE tl_routine_system_call
    SAVE rax
    SAVE_FLAGS
    SAVE rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp /* a struct tl_tap */
    mov %rsp, %rdi
    CALL_ALIGNED tl_watch_system_call
    RESTORE rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    RESTORE_FLAGS
    RESTORE rax
    ret $STUB_BYTES
END tl_routine_system_call

ROUTINE tl_is_pending
    FIND_PENDING 0, rdi
    mov (%rsi), %rcx
    cmp %rdx, %rcx
    sete %al
    cmp $ALWAYS, %rcx
    sete %cl
    or %cl, %al
    ret
END tl_is_pending

/* The stack pointers at which a tail call is under way in a followed function. All threads share it, as a
 * coroutine may return on another. A stale entry costs one event that the recorder ignores. */
    .bss
    .balign 64
pending:
    .skip 65536 * 8

    .hidden tl_ring_fixed_state, tl_known_targets, tl_guarded_routines
    .section .note.GNU-stack, "", @progbits
