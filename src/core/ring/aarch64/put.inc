/* The rseq section that writes an event of one slot, for the port and for hooks. */
#include "core/ring/rseq.inc"
#include "core/ring/writer.h"

/* Tells the kernel to jump to `fail` rather than interrupt anything from here to `done`, then goes there
 * itself unless the thread may write inline. Leaves the thread's ring in `ring`. */
.macro ENTER_SECTION thread, epoch, done, fail, ring, place, scratch
    RSEQ_DESCRIPTOR __rseq_cs, .Lsection\@, .Lstart\@, \done, \fail
    ldr \place, [\thread, TL_THREAD_RSEQ_CS]
    adrp \scratch, .Lsection\@
    add \scratch, \scratch, :lo12:.Lsection\@
    str \scratch, [\place]
.Lstart\@:
    ldr \ring, [\thread, TL_THREAD_EPOCH]
    ldr \scratch, [\epoch]
    eor \scratch, \scratch, \ring
    cbnz \scratch, \fail
    /* A signal handler may have been the first to allow inline writes, after `place` was read. */
    ldr \scratch, [\thread, TL_THREAD_RSEQ_CS]
    eor \scratch, \scratch, \place
    cbnz \scratch, \fail
    ldr \ring, [\thread, TL_THREAD_RING]
.endm

/* Falls through if it has written the event, else jumps to `fail`, before which RSEQ_SIGNATURE must stand.
 * `thread` points to a struct tl_ring_thread and `epoch` to the process's epoch. It changes only a, b, c and
 * d, and no flag. All are X registers. */
.macro PUT_SLOT thread, epoch, tag, pointer, fail, a, b, c, d
    ENTER_SECTION \thread, \epoch, .Ldone\@, \fail, \a, \b, \c
    ldp \b, \c, [\a, TL_RING_HEAD] /* and the limit */
    sub \c, \b, \c
    tbz \c, 63, \fail
    ldp \c, \d, [\a, TL_RING_MASK] /* and the slots */
    and \c, \c, \b
    add \d, \d, \c
    isb
    mrs \c, cntvct_el0
    bfi \c, \pointer, TL_TIME_BITS, 64 - TL_TIME_BITS
    str \c, [\d]
    lsr \c, \pointer, 64 - TL_TIME_BITS
    bfi \c, \tag, 32, 32
    str \c, [\d, 8]
    add \b, \b, TL_SLOT_SIZE
    stlr \b, [\a] /* pairs with the acquire load in tl_ring_mark */
.Ldone\@:
.endm
