/* Where the weight of stacks lies: in which functions, on which lines, and under which calls to the system.
 * Each list has the heaviest first. Release its array with TL_RELEASE. */
#ifndef TL_READER_ANALYSIS_STACKS_HOT_SPOTS_H
#define TL_READER_ANALYSIS_STACKS_HOT_SPOTS_H

#include "reader/analysis/stacks/stack_tree.h"

struct tl_hot_function {
    uint32_t function;
    struct tl_weight self;  /* the weight of the stacks in which it is innermost */
    struct tl_weight total; /* the weight of the stacks that hold it, each counted once */
};

struct tl_hot_functions {
    TL_ARRAY(struct tl_hot_function) functions; /* by self, then by total */
};

struct tl_hot_functions tl_hot_functions_of(const struct tl_tree *top_down);

struct tl_hot_line {
    uint32_t function, line;
    const char *file; /* lives as long as the capture */
    struct tl_weight self;
};

struct tl_hot_lines {
    TL_ARRAY(struct tl_hot_line) lines;
};

/* Weighs the lines of innermost stack frames, where the line is known. */
struct tl_hot_lines tl_hot_lines_of(const struct tl_stack_weights *weights,
                                    struct tl_stack_functions *functions);

enum { TL_CALL_DEPTH = 4 };

/* The function of the system that the program called, such as `read`, and then its nearest callers. */
struct tl_hot_call {
    uint32_t functions[TL_CALL_DEPTH];
    size_t depth;
    struct tl_weight weight;
};

struct tl_hot_calls {
    TL_ARRAY(struct tl_hot_call) calls;
};

struct tl_hot_calls tl_hot_calls_of(const struct tl_tree *top_down,
                                    const struct tl_stack_functions *functions);

#endif
