/* Explains the slowest calls of a subject, and groups the slow ones by cause, culprit and root. */
#ifndef TL_READER_ANALYSIS_WHY_CAUSES_H
#define TL_READER_ANALYSIS_WHY_CAUSES_H

#include "reader/analysis/why/explanation.h"

struct tl_verdict {
    enum tl_part cause;
    const char *culprit, *caller; /* or NULL */
};

struct tl_cause_group {
    struct tl_verdict own, root;
    bool has_chain; /* the root is another thread */
    size_t worst;   /* an index into `explained` */
    uint64_t calls, total_ns;
};

struct tl_causes {
    struct tl_ranking ranking;
    TL_ARRAY(struct tl_explanation) explained; /* the slowest first; may be more than were wanted */
    TL_ARRAY(struct tl_cause_group) groups;    /* by falling total */
    size_t grouped;                            /* how many of `explained`, from the first, are in a group */
};

struct tl_causes tl_causes_of(const struct tl_capture *capture, const struct tl_selection *selection,
                              const struct tl_subject *subject, size_t wanted);
void tl_causes_release(struct tl_causes *causes);

#endif
