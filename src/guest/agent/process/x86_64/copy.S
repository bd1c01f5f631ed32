/* tl_copy_in_section of guest/agent/process/pages.c. Whole words are read at once, so that no value is
 * torn. */
#include "guest/patch/x86_64/routine.inc"
#include "core/ring/rseq.inc"

    .text

ROUTINE tl_copy_in_section
    lea .Lsection(%rip), %rax
    mov %rax, (%r9)
.Lstart:
    cmp (%rcx), %r8
    jne .Lfail
    test $4, %dl
    jz .Lwords
    mov -4(%rsi,%rdx), %eax
    mov %eax, -4(%rdi,%rdx)
    sub $4, %rdx
.Lwords:
    cmp $8, %rdx
    jb .Lbytes
    mov -8(%rsi,%rdx), %rax
    mov %rax, -8(%rdi,%rdx)
    sub $8, %rdx
    jmp .Lwords
.Lbytes:
    sub $1, %rdx
    jb .Ldone
    mov (%rsi,%rdx), %al
    mov %al, (%rdi,%rdx)
    jmp .Lbytes
.Ldone:
    mov $1, %eax
    ret
    RSEQ_SIGNATURE
.Lfail:
    xor %eax, %eax
    ret
END tl_copy_in_section

    RSEQ_DESCRIPTOR .data.rel.ro, .Lsection, .Lstart, .Ldone, .Lfail

    .section .note.GNU-stack, "", @progbits
