/* Writes a layout as machine code. One folder implements it for each processor. */
#ifndef TL_CODE_PLAN_STUBS_H
#define TL_CODE_PLAN_STUBS_H

#include "code/plan/assembly.h"
#include "code/plan/layout.h"

/* A call to a routine. */
struct tl_probe {
    enum tl_routine routine;
    uint32_t tag;
    uint64_t
        slot; /* for an indirect routine: the GOT slot with the target, or 0 for the jump's own operand */
    bool is_direct;   /* the target is the jump's own */
    uint64_t address; /* for the routine of system calls: that of the call, if the probe comes before it */
    bool popped;      /* the return address has left the stack, and the event is to be as though it had not */
};

struct tl_probes {
    struct tl_probe items[5];
    unsigned count;
};

struct tl_probe_source {
    /* The probes that run when the function is called; after an intercept that has answered, those of a
     * return follow. */
    struct tl_probes entry, early_return;
    struct tl_probes wrap; /* an intercept that comes before the entry's probes */
    /* Gives the probes that run just before a moved instruction, or for a branch, when it is taken. */
    struct tl_probes (*before)(const void *context, const struct tl_move *move);
    /* Gives the probes that run when control arrives at a moved instruction from the code that has stayed,
     * and those that run when it leaves one for the next instruction. */
    struct tl_probes (*arriving)(const void *context, const struct tl_move *move);
    struct tl_probes (*leaving)(const void *context, const struct tl_move *move);
    const void *context;
    uint32_t undoable_site; /* if not 0, the probes can be switched off under this number */
};

/* `probes` is NULL for a donor. */
void tl_put_stub(struct tl_assembly *assembly, const struct tl_layout *layout,
                 const struct tl_probe_source *probes);

#endif
