/* launch/ runs a program and records it, from the fork to its exit status. It runs on the main thread, once
 * in a process. */
#ifndef TL_RECORDER_LAUNCH_RUN_H
#define TL_RECORDER_LAUNCH_RUN_H

#include "recorder/recording/run_options.h"

/* Returns the program's status, or one of the TL_EXIT_ statuses after telling why. */
int tl_run(const struct tl_run_options *options);

#endif
