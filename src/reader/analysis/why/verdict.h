/* Puts an explanation into plain words. */
#ifndef TL_READER_ANALYSIS_WHY_VERDICT_H
#define TL_READER_ANALYSIS_WHY_VERDICT_H

#include "reader/analysis/why/explanation.h"

/* Sets the sentence and the advice from all the rest. */
void tl_give_verdict(const struct tl_capture *capture, struct tl_explanation *why);

#endif
