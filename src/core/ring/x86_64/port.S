/* The fast way of core/ring/port.h for a record. */
#include "core/ring/port.h"
#include "core/ring/rseq.inc"

    .text
    .globl tl_port_put_record
    .hidden tl_port_put_record
    .type tl_port_put_record, @function
    .p2align 5

/* Declines a record that would wrap around the ring. From .Lstart to .Ldone the kernel jumps to .Lfail rather
 * than interrupt; %r8 is where it looks for that. */
tl_port_put_record:
    .cfi_startproc
    mov TL_PORT_THREAD(%rdi), %r11
    mov TL_PORT_EPOCH(%rdi), %rdi
    mov %fs:TL_THREAD_RSEQ_CS(%r11), %r8
    lea .Lsection(%rip), %rax
    mov %fs:TL_THREAD_EPOCH(%r11), %r9
    mov %rax, (%r8)
.Lstart:
    cmp (%rdi), %r9
    jne .Lfail
    mov %fs:TL_THREAD_RING(%r11), %rdi
    mov TL_RING_HEAD(%rdi), %r9
    mov TL_RAW_SIZE(%rsi), %ecx
    lea (2 * TL_SLOT_SIZE + TL_SLOT_SIZE - 1)(%r9,%rcx), %r10
    and $-TL_SLOT_SIZE, %r10
    cmp TL_RING_LIMIT(%rdi), %r10
    ja .Lfail
    lea -1(%r10), %rax
    xor %r9, %rax
    cmp TL_RING_MASK(%rdi), %rax
    ja .Lfail
    and TL_RING_MASK(%rdi), %r9
    add TL_RING_SLOTS(%rdi), %r9
    prefetchw TL_WRITE_AHEAD(%r9)
    mov TL_RAW_TIME(%rsi), %rax
    test %rax, %rax
    jnz .Ltimed
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
.Ltimed:
    mov %rax, (%r9)
    mov %rcx, 7(%r9)
    mov TL_RAW_TAG(%rsi), %edx
    mov %edx, 12(%r9)
    mov TL_RAW_WORDS(%rsi), %rdx
    mov %rdx, 16(%r9)
    mov (TL_RAW_WORDS + 8)(%rsi), %rdx
    mov %rdx, 24(%r9)
    mov %rdi, %r11
    jrcxz .Lcopied
    mov TL_RAW_DATA(%rsi), %rsi
    lea 32(%r9), %rdi
    rep movsb
.Lcopied:
    mov %r10, TL_RING_HEAD(%r11)
.Ldone:
    movq $0, (%r8) /* because this module may be unloaded */
    ret
    RSEQ_SIGNATURE
.Lfail:
    xor %eax, %eax
    jmp .Ldone
    .cfi_endproc
    .size tl_port_put_record, . - tl_port_put_record

    RSEQ_DESCRIPTOR __rseq_cs, .Lsection, .Lstart, .Ldone, .Lfail

    .section .note.GNU-stack, "", @progbits
