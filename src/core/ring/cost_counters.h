/* The names of the counters in which adapters tell what they cost within their interpreters. */
#ifndef TL_CORE_RING_COST_COUNTERS_H
#define TL_CORE_RING_COST_COUNTERS_H

#define TL_COST_COUNTER_PREFIX "tickline: "
/* The time so far that the interpreter has taken to call the adapter. */
#define TL_DISPATCH_COUNTER TL_COST_COUNTER_PREFIX "dispatch_ns"
/* The share of this function's self time that it would not take unobserved. */
#define TL_EVALUATION_LOOP "_PyEval_EvalFrameDefault"
#define TL_LOOP_SHARE_COUNTER TL_COST_COUNTER_PREFIX "share of " TL_EVALUATION_LOOP

#endif
