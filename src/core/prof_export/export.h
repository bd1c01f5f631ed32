/* core/prof_export writes a capture as an easy_profiler file, version 2.1. It runs on its caller's thread,
 * and needs just libc, so a profiled program can use it too.
 *
 * Descriptors are numbered from 0 in the order of the sites, passing over those that have a parent: a name
 * made at run time goes into the records of its parent's descriptor. So descriptor N is the Nth site of a
 * dump, counting from 0, whose `parent` is unset. What has no such site (messages, values named at run time,
 * labels without a status) gets descriptors after those. */
#ifndef TL_CORE_PROF_EXPORT_EXPORT_H
#define TL_CORE_PROF_EXPORT_EXPORT_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/prof/file.h"

/* All zeros writes everything. */
struct tl_easy_options {
    const struct tl_selection *selection;
    /* Leaves out each outermost span that is unfinished or outlasts `end`, with all that is inside it. */
    bool finished_frames_only;
    /* The header's times, as readings of the capture's clock; 0 for the capture's own. The begin is lowered
     * to that of the earliest record. */
    uint64_t begin, end;
    /* Supplies context switches. It is called for each thread with `index` 0, 1, 2... until it returns false.
     * Times are readings of the capture's clock, and the name is copied at once. */
    bool (*next_switch)(void *context, uint32_t tid, size_t index, struct tl_prof_switch *found);
    /* Gets a sentence for each kind of thing that the format could not hold. */
    void (*tell)(void *context, const char *text);
    void *context;
};

/* `fd` is borrowed: an empty file that can seek, such as a memfd. Returns the number of records or a negative
 * errno. A file with no records is written too, though easy_profiler's reader refuses one. */
int64_t tl_export_easy(const struct tl_capture *capture, int fd, const struct tl_easy_options *options,
                       struct tl_error *error);

#endif
