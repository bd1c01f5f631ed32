/* Spans merged by the path of calls that led to them. A function that calls itself stays one node. */
#ifndef TL_READER_ANALYSIS_SPANS_SPAN_TREE_H
#define TL_READER_ANALYSIS_SPANS_SPAN_TREE_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "reader/analysis/common/tree.h"

/* The tree is ranked, and its subjects are sites. Its times are nanoseconds on a stack, so a suspended
 * coroutine adds nothing and children never exceed their parent. Paths beyond TL_MAX_TREE_NODES count as
 * their callers' self time. */
struct tl_tree tl_span_tree_of(const struct tl_capture *capture, const struct tl_selection *selection);

#endif
