/* Assembly macros for restartable sequences. */

/* A struct rseq_cs, by which the kernel jumps to `abort` rather than interrupt anything from `start` to
 * `done`. */
.macro RSEQ_DESCRIPTOR section, label, start, done, abort
    .pushsection \section, "aw"
    .balign 32
\label:
    .long 0, 0
    .quad \start, \done - \start, \abort
    .popsection
.endm

/* The C library's signature, which the kernel wants just before the place that it jumps to. */
.macro RSEQ_SIGNATURE
#ifdef __aarch64__
    .inst 0xd428bc00 /* a brk */
#else
    .byte 0x0f, 0xb9, 0x3d, 0x53, 0x30, 0x05, 0x53 /* the end of a ud1 */
#endif
.endm
