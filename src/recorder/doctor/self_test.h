/* The check that needs a whole recording. */
#ifndef TL_RECORDER_DOCTOR_SELF_TEST_H
#define TL_RECORDER_DOCTOR_SELF_TEST_H

#include "recorder/doctor/checks.h"

/* Records a run of tickline itself with one hook, and looks for the call in the report. */
struct tl_finding tl_try_hooks(void);

#endif
