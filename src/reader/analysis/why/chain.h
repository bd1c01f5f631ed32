/* Follows a call's wait from thread to thread, back to its root. */
#ifndef TL_READER_ANALYSIS_WHY_CHAIN_H
#define TL_READER_ANALYSIS_WHY_CHAIN_H

#include "reader/analysis/why/link.h"

/* Adds the later links to a call that was accounted for against that baseline. */
void tl_follow_chain(struct tl_explainer *explainer, struct tl_explanation *first,
                     struct tl_baseline baseline);

#endif
