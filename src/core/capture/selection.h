/* The part of a capture that a walk or an analysis covers. */
#ifndef TL_CORE_CAPTURE_SELECTION_H
#define TL_CORE_CAPTURE_SELECTION_H

#include "core/base/search.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tl_selection {
    uint64_t since, until; /* in ticks; `until` is left out */
    /* Selects whatever overlaps the range, as a timeline needs, instead of whatever starts in it. */
    bool overlapping;
    const uint32_t *threads; /* ids in ascending order; NULL for all */
    size_t thread_count;
    bool omits_threadless; /* leaves out events of thread 0, which match any choice of threads otherwise */
    struct tl_event_index *index; /* optional: makes it cheap to read many threads one by one */
    /* Optional; called between chunks. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
};

#define TL_SELECT_ALL ((struct tl_selection){.until = UINT64_MAX})

static inline bool tl_selects_time(const struct tl_selection *selection, uint64_t time) {
    return time >= selection->since && time < selection->until;
}

static inline bool tl_selects_interval(const struct tl_selection *selection, uint64_t start,
                                       uint64_t duration) {
    return tl_selects_time(selection, start) ||
           (selection->overlapping && start < selection->since && duration > selection->since - start);
}

/* Cuts an interval that overlaps the range down to it. */
static inline void tl_clip_interval(const struct tl_selection *selection, uint64_t *start,
                                    uint64_t *duration) {
    if (*start < selection->since) {
        *duration -= selection->since - *start;
        *start = selection->since;
    }
    if (*duration > selection->until - *start) *duration = selection->until - *start;
}

static inline bool tl_selects_all(const struct tl_selection *selection) {
    return !selection->since && selection->until == UINT64_MAX && !selection->threads;
}

/* Thread 0 stands for a whole process or an unknown thread. */
static inline bool tl_selects_thread(const struct tl_selection *selection, uint32_t thread) {
    if (!selection->threads || (!thread && !selection->omits_threadless)) return true;
    size_t at = TL_FIRST_WHERE(i, selection->thread_count, selection->threads[i] >= thread);
    return at < selection->thread_count && selection->threads[at] == thread;
}

static inline void tl_selection_progress(const struct tl_selection *selection, uint64_t done,
                                         uint64_t total) {
    if (selection->progress) selection->progress(selection->progress_context, done, total);
}

#endif
