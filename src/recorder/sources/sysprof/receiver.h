/* Receives the marks, counters and logs of programs that use Sysprof's collector. */
#ifndef TL_RECORDER_SOURCES_SYSPROF_RECEIVER_H
#define TL_RECORDER_SOURCES_SYSPROF_RECEIVER_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_sysprof_source;

#endif
