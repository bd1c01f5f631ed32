/* What the sections on samples, waits and allocations share: call trees, and the names of functions. */
#ifndef TL_OUTPUT_REPORT_STACK_VIEWS_H
#define TL_OUTPUT_REPORT_STACK_VIEWS_H

#include "output/report/section.h"
#include "reader/analysis/stacks/stack_tree.h"

struct tl_stack_views {
    const struct tl_thread_record *thread; /* under --by-thread */
    bool timed;                            /* amounts are nanoseconds, and not counts */
    struct tl_stack_functions functions;
    struct tl_tree top_down;  /* ranked under --tree */
    struct tl_tree bottom_up; /* under --bottom-up */
};

struct tl_stack_views tl_stack_views_of(struct tl_report *report, const struct tl_stack_weights *weights,
                                        const struct tl_thread_record *thread, bool timed);
void tl_stack_views_release(struct tl_stack_views *views);

/* Whether trees take the place of the tables. */
bool tl_report_wants_trees(const struct tl_report *report);
/* Prints the trees that were asked for, under the section's heading. */
void tl_print_stack_trees(const struct tl_report *report, const struct tl_stack_views *views);
/* Writes "tree" and "bottom_up", if they were asked for. */
void tl_json_write_stack_trees(struct tl_json *json, const struct tl_report *report,
                               const struct tl_stack_views *views);

/* Returns the function's label, shortened to fit a line except under -n 0. Free with tl_free. */
char *tl_function_text(const struct tl_report *report, const struct tl_stack_views *views, uint32_t function);
/* The same for any name. */
char *tl_name_text(const struct tl_report *report, const char *name);
/* Returns "callee ← caller ← …", with as many of the functions as fit a line. Free with tl_free. */
char *tl_call_path_text(const struct tl_report *report, const struct tl_stack_functions *functions,
                        const uint32_t *path, size_t depth);
/* Adds two cells: an amount, and its share of the whole. */
void tl_table_amount(struct tl_table *table, const struct tl_stack_views *views, uint64_t amount);
/* Adds two cells: the module, and the function after `prefix`. */
void tl_table_function(struct tl_table *table, const struct tl_report *report,
                       const struct tl_stack_views *views, const char *prefix, uint32_t function);
/* Writes "name" and "module", and where they apply "symbol", "inlined", "kernel" and "jit". */
void tl_json_write_function(struct tl_json *json, const struct tl_stack_views *views, uint32_t function);
/* Writes the count as `key`, and if amounts are times, the amount as `key`_ns. */
void tl_json_write_weight(struct tl_json *json, const struct tl_stack_views *views, const char *key,
                          struct tl_weight weight);

#endif
