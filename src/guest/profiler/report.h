/* A copy of a profiler's profile. */
#ifndef TL_GUEST_PROFILER_REPORT_H
#define TL_GUEST_PROFILER_REPORT_H

#include "core/base/array.h"
#include "core/base/attempt.h"

#include <tickline/profiler.h>

/* Over all its paths on one thread. */
struct tl_reported_function {
    const char *name, *unit;
    char *info;
    uint64_t calls, unmeasured, total, worst;
    bool is_root;
    size_t costliest; /* one more than the index of its most expensive callee; or 0 */
};

struct tl_reported_thread {
    uint32_t tid;
    TL_ARRAY(struct tl_reported_function) functions;
    tickline_node *nodes; /* the first is the first root; NULL if there is none */
};

struct tickline_report {
    struct tl_pool pool; /* of all that it holds */
    TL_ARRAY(struct tl_reported_thread) threads;
};

void tl_report_print_text(const tickline_report *report, FILE *out);
void tl_report_print_json(const tickline_report *report, FILE *out);
void tl_report_print_xml(const tickline_report *report, FILE *out);

#endif
