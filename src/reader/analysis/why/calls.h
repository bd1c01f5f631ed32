/* Finds the slowest calls of some sites, and typical ones to compare them with. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WHY_CALLS_H
#define TL_READER_ANALYSIS_WHY_CALLS_H

#include "core/base/histogram.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "reader/analysis/spans/span_stats.h"

/* One finished span, mark or frame; or with no site, any interval of a thread's time. */
struct tl_finished_call {
    uint32_t site, thread;
    bool is_nested; /* it is a span on its thread's stack, not a mark or a frame */
    uint64_t start, duration;
    uint64_t id; /* a span's id; else 0 */
};

typedef TL_ARRAY(struct tl_finished_call) tl_calls;

static inline uint64_t tl_call_end(const struct tl_finished_call *call) {
    return call->start + TL_MIN(call->duration, UINT64_MAX - 1 - call->start);
}

/* Whose calls to look at. */
struct tl_subject {
    struct tl_map sites; /* a set of site ids */
    bool is_frames;      /* the sites name series of frames */
};

/* The subject for one site's calls, or for the frames of its name. Release its `sites`. */
struct tl_subject tl_subject_of(const struct tl_capture *capture, uint32_t site, bool is_frames);

struct tl_ranking {
    uint64_t calls, unfinished; /* `calls` includes the unfinished ones */
    uint64_t unfinished_ns;     /* a lower bound on the unfinished calls' total */
    bool partial;

    /* The rest cover only the finished calls. */
    struct tl_histogram durations;
    uint64_t p50, p99;
    uint64_t worst_ns, worst_start_ns; /* a flight recording may not have kept that call */
    tl_calls slowest;                  /* the slowest first */
    tl_calls typical; /* calls of one thread that took the median or a little less; in order, disjoint */
};

/* Ranks the calls that start in the selection. Keeps the `wanted` slowest, at least one. Reads every chunk's
 * summary, but the events of at most about `wanted` chunks. */
struct tl_ranking tl_ranking_of(const struct tl_capture *capture, const struct tl_selection *selection,
                                const struct tl_subject *subject, size_t wanted);
/* A ranking with figures but no calls, for a subject that is not frames. Reads nothing. */
struct tl_ranking tl_ranking_from_stats(const struct tl_capture *capture, const struct tl_span_stats *stats,
                                        const struct tl_subject *subject);
void tl_ranking_release(struct tl_ranking *ranking);

/* Some of the selected calls whose durations fall in these buckets of a histogram, both included: at most
 * `wanted`, the slowest first. Release with TL_RELEASE. */
tl_calls tl_calls_in_buckets(const struct tl_capture *capture, const struct tl_selection *selection,
                             const struct tl_subject *subject, uint32_t least, uint32_t most, size_t wanted);

#endif
