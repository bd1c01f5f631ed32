/* Finds a call from times that were rounded, such as those that the viewer sends. */
#ifndef TL_READER_ANALYSIS_WHY_LOOKUP_H
#define TL_READER_ANALYSIS_WHY_LOOKUP_H

#include "reader/analysis/why/calls.h"

enum tl_found { TL_FOUND_NOTHING, TL_FOUND_FINISHED, TL_FOUND_UNFINISHED };

/* The subject's call that starts at `start_ns` on the thread; failing that, one of that duration that starts
 * very near; or else one that is open then, as a resumed coroutine's is. An unfinished call's duration is a
 * lower bound. */
enum tl_found tl_look_up_call(const struct tl_capture *capture, const struct tl_subject *subject,
                              uint32_t thread, uint64_t start_ns, uint64_t duration_ns,
                              struct tl_finished_call *call);

#endif
