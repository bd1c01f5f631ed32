/* doctor/ finds what this machine lets this user record, by trying each thing. It runs on the main thread. */
#ifndef TL_RECORDER_DOCTOR_CHECKS_H
#define TL_RECORDER_DOCTOR_CHECKS_H

#include <stdbool.h>
#include <stddef.h>

/* Free the texts with tl_free. */
struct tl_finding {
    bool works;
    char *detail; /* what it gives, or why not */
    char *advice; /* how to allow it; may be NULL */
};

struct tl_doctor_check {
    const char *name;
    struct tl_finding (*try)(void);
};

/* Ends with {0}. */
extern const struct tl_doctor_check tl_doctor_checks[];

#endif
