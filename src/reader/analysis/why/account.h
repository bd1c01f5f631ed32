/* Accounts for one thread's time: its parts, the cause among them, and the culprit. */
#ifndef TL_READER_ANALYSIS_WHY_ACCOUNT_H
#define TL_READER_ANALYSIS_WHY_ACCOUNT_H

#include "reader/analysis/why/link.h"

/* Gathers the evidence of those times, which are of one thread, in order and disjoint, and judges it. */
void tl_account_for(struct tl_explainer *explainer, struct tl_explanation *link,
                    const struct tl_finished_call *times, size_t count, struct tl_baseline baseline);
/* Sets the cause and the culprit from `link->evidence`. */
void tl_judge_evidence(struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline);

#endif
