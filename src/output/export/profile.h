/* A capture summed by path of calls and by thread, which is what pprof and folded stacks hold. Unlike a flame
 * graph it keeps source lines and recursion. Its size is bounded by the catalog's and the limits below. */
#ifndef TL_OUTPUT_EXPORT_PROFILE_H
#define TL_OUTPUT_EXPORT_PROFILE_H

#include "reader/analysis/flame/weights.h"
#include "reader/analysis/stacks/stack_functions.h"

enum { TL_PROFILE_MAX_DEPTH = 1000, TL_PROFILE_MAX_SAMPLES = 1 << 19, TL_PROFILE_MAX_VALUES = 5 };

/* A tl_flame_weight can be cast to this. */
enum tl_profile_kind {
    TL_PROFILE_CPU = TL_FLAME_SAMPLES,
    TL_PROFILE_SPANS = TL_FLAME_SPANS,
    TL_PROFILE_BLOCKED = TL_FLAME_BLOCKED,
    TL_PROFILE_HEAP = TL_FLAME_ALLOCATIONS,
    TL_PROFILE_WALL = TL_FLAME_WEIGHTS,
    TL_PROFILE_KINDS
};

enum tl_profile_state {
    TL_STATE_NONE,
    TL_STATE_RUNNING,
    TL_STATE_BLOCKED,
    TL_STATE_PREEMPTED,
    TL_STATE_OFF_CPU,    /* the capture does not say why */
    TL_STATE_UNFINISHED, /* the innermost call did not finish */
    TL_STATES
};

extern const char *const tl_profile_state_names[TL_STATES];

/* A line of code, a span's site, or a stand-in such as "[cut stack]". */
struct tl_profile_place {
    uint32_t function; /* an index of `functions` */
    struct tl_stack_frame_record frame;
};

struct tl_profile_sample {
    uint32_t path;            /* a node of `paths` */
    uint32_t process, thread; /* ids, or 0 */
    enum tl_profile_state state;
    uint64_t values[TL_PROFILE_MAX_VALUES];
};

struct tl_profile_type {
    const char *name, *unit; /* as Go's own profiles spell them */
};

struct tl_profile {
    const struct tl_capture *capture;
    const struct tl_profile_type *types; /* what each of a sample's values measures */
    size_t type_count, main_type;
    struct tl_profile_type period_type;
    uint64_t period;
    uint64_t start_unix_ns; /* 0 if unknown */
    uint64_t duration_ns;
    struct tl_stack_functions functions;
    TL_ARRAY(struct tl_profile_place) places;
    struct tl_tree paths; /* its subjects are indexes of `places`, and it has no amounts */
    TL_ARRAY(struct tl_profile_sample) samples;
    struct tl_warnings warnings; /* about the profile, not the capture */
};

/* The kind's name on the command line. */
const char *tl_profile_kind_name(enum tl_profile_kind kind);

/* Borrows the capture. Returns 0, or -ENODATA with advice and nothing to release. */
int tl_profile_of(const struct tl_capture *capture, const struct tl_selection *selection,
                  enum tl_profile_kind kind, struct tl_profile *profile, struct tl_error *error);
void tl_profile_release(struct tl_profile *profile);

/* A function's name, which is never empty and differs from those of other functions. Free with tl_free. */
char *tl_profile_function_name(const struct tl_profile *profile, uint32_t function);

#endif
