/* Says what to record or try next. It never names an option that was given, or one that would not help. */
#ifndef TL_READER_ANALYSIS_WHY_ADVICE_H
#define TL_READER_ANALYSIS_WHY_ADVICE_H

#include "reader/analysis/why/link.h"

/* NULL if there is nothing to say. Free with tl_free. */
char *tl_advice_for(struct tl_explainer *explainer, const struct tl_explanation *root);

/* The rival that accounts for most of the link's preempted time, or NULL. */
const struct tl_rival *tl_chief_rival(const struct tl_capture *capture, const struct tl_explanation *link);

#endif
