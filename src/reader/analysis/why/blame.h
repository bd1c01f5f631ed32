/* Finds the children, functions and waits that hold a call's excess, its time beyond a typical call's. The
 * culprit is the deepest one that holds most of it. */
#ifndef TL_READER_ANALYSIS_WHY_BLAME_H
#define TL_READER_ANALYSIS_WHY_BLAME_H

#include "reader/analysis/why/explanation.h"

/* Fewer samples than this could fall anywhere by chance. */
enum { TL_FEWEST_TELLING_SAMPLES = 3 };

/* `why->cause` must be set. `scale` turns a sum over the typical calls into the figure of one. */
void tl_assign_blame(struct tl_explainer *explainer, struct tl_explanation *why, double scale);

#endif
