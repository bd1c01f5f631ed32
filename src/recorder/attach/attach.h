/* attach/ records a process that is already running, and leaves it as it was. It runs on the main thread,
 * once in a process. */
#ifndef TL_RECORDER_ATTACH_ATTACH_H
#define TL_RECORDER_ATTACH_ATTACH_H

#include "recorder/recording/run_options.h"

/* Records the options' `pid`. Returns 0, or TL_EXIT_RECORDER_FAILED after telling why. */
int tl_attach(const struct tl_run_options *options);

#endif
