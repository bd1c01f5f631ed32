/* The check that needs a whole recording. */
#ifndef TL_RECORDER_DOCTOR_SELF_TEST_H
#define TL_RECORDER_DOCTOR_SELF_TEST_H

#include "recorder/doctor/checks.h"

/* Records a run of tickline itself with one hook, and asks `has_a_call` about the capture. The caller
 * supplies that, since the recorder does not read captures. */
struct tl_finding tl_try_hooks(bool (*has_a_call)(const char *path));

#endif
