/* core/capture opens .tick files and walks through their spans and events. It starts no thread and runs on
 * its caller's, in the tools and in a program that exports its own recording. Any number of threads may read
 * one open capture at once. Times are ticks since the start of the capture. */
#ifndef TL_CORE_CAPTURE_CAPTURE_H
#define TL_CORE_CAPTURE_CAPTURE_H

#include "core/base/array.h"
#include "core/base/error.h"
#include "core/format/tick/catalog.h"

struct tl_capture;

/* Opens the chunks that are complete so far; open a growing file again to see more. Another profiler's file
 * is converted. */
int tl_capture_open(const char *path, struct tl_capture **capture, struct tl_error *error);
/* Takes ownership of `fd`, even on failure. `name` is for messages. */
int tl_capture_open_fd(int fd, const char *name, struct tl_capture **capture, struct tl_error *error);
void tl_capture_close(struct tl_capture *capture); /* accepts NULL */

/* All zeros if the header was damaged. */
const struct tl_file_header *tl_capture_header(const struct tl_capture *capture);

struct tl_capture_health {
    bool cut_off;   /* it has no end: it is still growing, or its writer died */
    bool unclocked; /* the tick rate is missing, so a tick is taken to be a nanosecond */
    uint64_t damaged_parts;
};

/* Damage is found only when a chunk is read, so ask after the walks. */
struct tl_capture_health tl_capture_health(const struct tl_capture *capture);
bool tl_capture_is_complete(const struct tl_capture *capture);

/* NULL if the capture does not say how far that source has come, as when it was not in use. */
const struct tl_progress_record *tl_capture_progress(const struct tl_capture *capture,
                                                     enum tl_source_kind source);
/* The capture holds each event of the source that ended before this. UINT64_MAX if none is yet to come. */
uint64_t tl_capture_complete_until(const struct tl_capture *capture, enum tl_source_kind source);
/* How far off its context switches may be, as they are without perf events. 0 unless it says so. */
uint64_t tl_capture_switch_resolution_ns(const struct tl_capture *capture);
/* Also true of a capture that is cut off before the record that would say so. */
bool tl_capture_may_estimate_switches(const struct tl_capture *capture);

typedef TL_ARRAY(struct tl_gap_record) tl_gaps;
/* The times in which context switches are missing, whether the recorder noted it or the file is damaged. Ask
 * after the walks. */
tl_gaps tl_capture_switch_gaps(const struct tl_capture *capture);

uint64_t tl_capture_length(const struct tl_capture *capture);
/* The tick rate, as one length of time on both clocks; zeros if it is not known. */
struct tl_clock_point tl_capture_rate(const struct tl_capture *capture);
/* Converts ticks to nanoseconds, saturating at INT64_MAX. */
uint64_t tl_capture_ns(const struct tl_capture *capture, uint64_t ticks);
/* The first tick that is not before `ns`. */
uint64_t tl_capture_ticks(const struct tl_capture *capture, uint64_t ns);

/* The capture's records, in the order of the file. Ids can have gaps, so look them up with the functions
 * below. */
struct tl_catalog {
    TL_ARRAY(struct tl_site) sites;
    TL_ARRAY(struct tl_module_record) modules;
    TL_ARRAY(struct tl_process_record) processes;
    TL_ARRAY(struct tl_thread_record) threads;
    TL_ARRAY(struct tl_counter_record) counters;
    TL_ARRAY(struct tl_stack_frame_record) stack_frames;
    TL_ARRAY(struct tl_stack_record) stacks;
    TL_ARRAY(struct tl_refusal_record) refusals;
    TL_ARRAY(struct tl_remark_record) remarks; /* sorted by subject, and then by text */
    TL_ARRAY(struct tl_loss_record) losses;
    tl_gaps gaps;
    TL_ARRAY(const char *) warnings;
    TL_ARRAY(struct tl_metadata_record) metadata;
};

int tl_compare_remark_subjects(const struct tl_remark_record *a, const struct tl_remark_record *b);

/* The catalog and all the records below live as long as the capture. No string in them is NULL. */
const struct tl_catalog *tl_capture_catalog(const struct tl_capture *capture);

/* Never NULL: an id that the capture lacks gives a blank record, whose id is 0. */
const struct tl_site *tl_capture_site(const struct tl_capture *capture, uint32_t id);
const struct tl_module_record *tl_capture_module(const struct tl_capture *capture, uint32_t id);
const struct tl_process_record *tl_capture_process(const struct tl_capture *capture, uint32_t id);
const struct tl_thread_record *tl_capture_thread(const struct tl_capture *capture, uint32_t id);
const struct tl_counter_record *tl_capture_counter(const struct tl_capture *capture, uint32_t id);
const struct tl_stack_frame_record *tl_capture_stack_frame(const struct tl_capture *capture, uint32_t id);
/* A stack's caller has a smaller id, so following callers always ends. */
const struct tl_stack_record *tl_capture_stack(const struct tl_capture *capture, uint32_t id);
/* The last value of that key, or NULL. */
const char *tl_capture_metadata(const struct tl_capture *capture, const char *key);

#endif
