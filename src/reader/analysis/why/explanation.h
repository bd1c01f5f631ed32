/* Says why one call took longer than a typical one. */
#ifndef TL_READER_ANALYSIS_WHY_EXPLANATION_H
#define TL_READER_ANALYSIS_WHY_EXPLANATION_H

#include "reader/analysis/why/link.h"

/* Borrows the capture. */
struct tl_explainer tl_explainer_new(const struct tl_capture *capture, const struct tl_ranking *ranking);
void tl_explainer_release(struct tl_explainer *explainer);

/* Any finished call will do. */
struct tl_explanation tl_explain(struct tl_explainer *explainer, const struct tl_finished_call *call);
/* The same without tl_tell_callers_apart, for one of several calls that go through that together. */
struct tl_explanation tl_explain_one_of_many(struct tl_explainer *explainer,
                                             const struct tl_finished_call *call);

#endif
