/* The recorded calls that this thread is in. Those that began before the adapter did, or before a fork, are
 * not among them. */
#ifndef TL_GUEST_RUNTIMES_PYTHON_OPEN_CALLS_H
#define TL_GUEST_RUNTIMES_PYTHON_OPEN_CALLS_H

#include "guest/runtimes/python/api.h"

/* Once in a process. */
bool tl_open_calls_start(void);
/* These also report each entry and exit to libtickline. */
void tl_open_calls_enter(tickline_runtime *runtime, PyObject *code);
void tl_open_calls_leave(PyObject *code, tickline_leave_reason how);
void tl_open_calls_leave_all(void);

#endif
