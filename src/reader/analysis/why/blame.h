/* Finds the children, functions and waits that hold a call's excess, its time beyond a typical call's. The
 * culprit is the deepest one that holds most of it. */
#ifndef TL_READER_ANALYSIS_WHY_BLAME_H
#define TL_READER_ANALYSIS_WHY_BLAME_H

#include "reader/analysis/why/link.h"

/* Fewer samples than this could fall anywhere by chance. */
enum { TL_FEWEST_TELLING_SAMPLES = 3 };

/* `why->cause` must be set. */
void tl_assign_blame(struct tl_explainer *explainer, struct tl_explanation *why, struct tl_baseline baseline);

/* Whether stacks name no culprit just for lack of samples. */
bool tl_lacks_samples(const struct tl_explanation *link);
/* Guesses from the few samples, and from the stack with which the link ended the wait, or 0. That can stand
 * alone only for a lock, which the thread held in that function. */
void tl_guess_culprit(struct tl_explainer *explainer, struct tl_explanation *link, uint32_t wake_stack,
                      bool held_lock);

/* By how much the innermost functions of the link's evidence exceed those of the baseline, each on its own.
 */
uint64_t tl_unusual_ns(struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline);

/* The stack from its innermost function outside the system. Release with TL_RELEASE. */
tl_stack_names tl_own_functions_of(struct tl_explainer *explainer, uint32_t stack);

#endif
