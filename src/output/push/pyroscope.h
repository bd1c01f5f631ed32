/* Sends pprof profiles to Pyroscope's push.v1 API, in parts that fit its default limits. */
#ifndef TL_OUTPUT_PUSH_PYROSCOPE_H
#define TL_OUTPUT_PUSH_PYROSCOPE_H

#include "output/push/push.h"

/* Sends each kind of profile that the capture has. Returns 0 or a negative errno. */
int tl_push_pyroscope(const struct tl_push *push, struct tl_error *error);

#endif
