/* Tells apart waits that end in one helper, such as a row lock and a sleep, by the callers that differ. */
#ifndef TL_READER_ANALYSIS_WHY_CALLERS_H
#define TL_READER_ANALYSIS_WHY_CALLERS_H

#include "reader/analysis/why/link.h"

/* Compares the links of these calls with each other, and with the waits of typical calls. If a culprit waits
 * for a thread in one link and only lets time pass in another, it is a mere helper, and its caller that
 * differs becomes the culprit. Any other caller that differs is noted in `caller`. Call it once for each
 * call. */
void tl_tell_callers_apart(struct tl_explainer *explainer, struct tl_explanation *calls, size_t count);

#endif
