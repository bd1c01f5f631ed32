/* An escape is a tail jump to code whose exits are not watched, so that the call's end is not seen. These are
 * the causes, one of which a TL_SLOT_ESCAPE_CAUSE carries. */
#ifndef TL_CORE_RING_ESCAPE_H
#define TL_CORE_RING_ESCAPE_H

enum tl_escape {
    TL_ESCAPE_UNPLANNED, /* the recorder gave no plan, or it could not be applied */
    TL_ESCAPE_GENERATED, /* the code is in no module that the agent knows */
    TL_ESCAPE_CONFINED,
    TL_ESCAPE_UNLOADING,
    TL_ESCAPE_SWITCHED_OFF,
    /* In these two cases the agent can still find the call's end by itself. */
    TL_ESCAPE_CALLABLE, /* it may call the code in place of the jump */
    TL_ESCAPE_DISPATCH, /* the code just jumps on */
    /* The recorder numbers the rest, and knows what each stands for. */
    TL_FIRST_DESCRIBED_ESCAPE = 16,
    TL_ESCAPES = 4096,
};

/* A TL_TARGET_* takes the low two bits, and if that is TL_TARGET_LOST, the cause lies above them. */
#define TL_ESCAPE_SHIFT 2
#define TL_LOST_BY(cause) (3U | (unsigned)(cause) << TL_ESCAPE_SHIFT)

#endif
