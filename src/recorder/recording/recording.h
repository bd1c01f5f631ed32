/* recording/ makes one capture: it owns the writer, starts and stops every source that feeds it, and holds
 * what launching and attaching share. The main thread calls all of it. */
#ifndef TL_RECORDER_RECORDING_RECORDING_H
#define TL_RECORDER_RECORDING_RECORDING_H

#include "code/arguments/wanted.h"
#include "code/symbols/pattern.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/ring/arena.h"
#include "recorder/flight/options.h"
#include "recorder/hooks/hooks.h"
#include "recorder/ingest/options.h"
#include "recorder/preload/runtimes.h"
#include "recorder/system/lineage.h"

struct tl_recording_summary {
    int error; /* 0, or the first negative errno from writing */
    uint64_t bytes, duration_ns, lost_events;
};

struct tl_recording;

/* Time 0 is now. Writes the start of the capture at once. */
struct tl_recording *tl_recording_start(const struct tl_recording_options *options);
/* Why a source could not start, or NULL. */
const char *tl_recording_refusal(const struct tl_recording *recording);
/* Takes what the sources hold, and about once a second brings the file up to date. */
void tl_recording_step(struct tl_recording *recording);
/* Has a flight recorder keep and save what led up to now. */
void tl_recording_request_save(struct tl_recording *recording);
/* Puts a warning in the capture, and shows it at the end. */
void tl_recording_warn(struct tl_recording *recording, const char *text);
/* A child of ours has ended, and can still be read in /proc. */
void tl_recording_before_reaping(struct tl_recording *recording, uint32_t pid);
/* 0, or the first negative errno from writing. */
int tl_recording_error(const struct tl_recording *recording);
/* Stops the arena, gives the warnings, completes the capture and frees the recording. */
struct tl_recording_summary tl_recording_finish(struct tl_recording *recording);
/* Stops and frees the recording with no warnings, for a program that never started. */
void tl_recording_cancel(struct tl_recording *recording);

#endif
