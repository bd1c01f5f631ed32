/* Reports the calls of Python functions. The handle of each is its code object. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_CALLS_H
#define TL_GUEST_RUNTIMES_PYTHON_CALLS_H

#include "guest/runtimes/python/api.h"

/* False for any but the process's first interpreter, or if that has no room for a mark on each code object.
 */
bool tl_python_calls_start(void);

/* Before 3.12. Takes the function that starts threads, and follows this thread and all that are started so.
 * Also takes the code of a function that calls tl_python_check_profile at the end. */
tl_python_function tl_python_profile;
/* Warns if the call of that function went unheard, or if a thread has not been followed. */
tl_python_function tl_python_check_profile;

/* From 3.12 on. Takes sys.monitoring.DISABLE. The others are callbacks for sys.monitoring's events. */
tl_python_function tl_python_monitor;
tl_python_function tl_python_on_start, tl_python_on_resume, tl_python_on_return;
tl_python_function tl_python_on_throw, tl_python_on_unwind;

#endif
