/* Times what observing calls costs the interpreter itself. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_TRIAL_H
#define TL_GUEST_RUNTIMES_PYTHON_TRIAL_H

#include "guest/runtimes/python/api.h"

/* Takes a number of events and a function that causes so many. Before 3.12 it also takes a function that
 * makes no call; from then on, one that has tl_python_on_nothing hear those events. */
tl_python_function tl_python_time_dispatch;
tl_python_function tl_python_on_nothing;

#endif
