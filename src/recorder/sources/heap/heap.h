/* Writes what agents report of the heap, on a thread of its own, as naming a stack can take long. */
#ifndef TL_RECORDER_SOURCES_HEAP_HEAP_H
#define TL_RECORDER_SOURCES_HEAP_HEAP_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_heap_source;

#endif
