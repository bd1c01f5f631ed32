/* calls/ turns the system calls that agents watch into waits, wakes and IO. It runs on a thread of its own,
 * which takes the calls of all threads in order of time, and so can tell which wake has ended which wait. */
#ifndef TL_RECORDER_SOURCES_CALLS_CALLS_H
#define TL_RECORDER_SOURCES_CALLS_CALLS_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_calls_source;

#endif
