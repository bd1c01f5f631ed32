/* reader/analysis computes figures from an open capture, for the commands and the viewer, and prints nothing.
 * It starts no thread and runs on its caller's.
 *
 * This header has the warnings that go with those figures: what a reader of them must know, as sentences. */
#ifndef TL_READER_ANALYSIS_COMMON_WARNINGS_H
#define TL_READER_ANALYSIS_COMMON_WARNINGS_H

#include "core/capture/capture.h"

/* All zeros is an empty list. The sentences are lower case, with no full stop. */
struct tl_warnings {
    TL_ARRAY(char *) texts;
};

void tl_warn(struct tl_warnings *warnings, const char *format, ...) TL_PRINTF(2, 3);
/* Adds damage, lost events and the recorder's own warnings. Damage is found only when a chunk is read, so
 * call this last. */
void tl_warn_about_capture(struct tl_warnings *warnings, const struct tl_capture *capture);
/* Warns that a flight recording kept only parts, for a command that does not say so itself. */
void tl_warn_about_flight(struct tl_warnings *warnings, const struct tl_capture *capture);
void tl_warnings_release(struct tl_warnings *warnings);

uint64_t tl_lost_events(const struct tl_capture *capture);
/* An estimate of the time that recording so many calls added to the program; 0 if the capture cannot tell. */
uint64_t tl_measuring_cost_ns(const struct tl_capture *capture, uint64_t calls);

#endif
