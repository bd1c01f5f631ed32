/* Chooses a capture's threads by the names that a user gives. */
#ifndef TL_READER_ANALYSIS_COMMON_THREAD_CHOICE_H
#define TL_READER_ANALYSIS_COMMON_THREAD_CHOICE_H

#include "core/capture/capture.h"

/* Thread ids in ascending order, as a tl_selection wants them. */
typedef TL_ARRAY(uint32_t) tl_chosen_threads;

/* Adds the threads with that name, glob or tid. Fails if there is none. */
int tl_choose_threads(const struct tl_capture *capture, const char *name, tl_chosen_threads *chosen,
                      struct tl_error *error);

#endif
