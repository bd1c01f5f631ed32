/* What this machine lets this user record. Each answer is found by trying. */
#ifndef TL_RECORDER_RECORDING_ABILITIES_H
#define TL_RECORDER_RECORDING_ABILITIES_H

#include <stdbool.h>
#include <stddef.h>

/* Free the texts with tl_free. */
struct tl_finding {
    bool works;
    char *detail; /* what it gives, or why not */
    char *advice; /* how to allow it; may be NULL */
};

struct tl_ability {
    const char *name;
    struct tl_finding (*try)(void);
};

/* Ends with {0}. */
extern const struct tl_ability tl_abilities[];

/* How to allow tracing that needs Yama's ptrace_scope to be at most that. Free it with tl_free. */
char *tl_tracing_advice(int highest_scope);

#endif
