/* Finds the children, functions and waits that hold a call's excess, and among them the culprit. */
#ifndef TL_READER_ANALYSIS_WHY_BLAME_H
#define TL_READER_ANALYSIS_WHY_BLAME_H

#include "reader/analysis/why/explanation.h"

/* Fewer could fall anywhere by chance. */
enum { TL_FEWEST_TELLING_SAMPLES = 3 };

/* Needs the cause. `scale` turns a sum over the typical calls into the figure of one. */
void tl_assign_blame(struct tl_explainer *explainer, struct tl_explanation *why, double scale);

#endif
