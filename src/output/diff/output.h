/* This folder prints the result of `tickline diff`, on the command's thread. `limit` is the percentage of
 * --fail-over, or 0. */
#ifndef TL_OUTPUT_DIFF_OUTPUT_H
#define TL_OUTPUT_DIFF_OUTPUT_H

#include "reader/analysis/diff/diff.h"

/* Rounds a mean over several runs to a whole number. */
static inline uint64_t tl_diff_rounded(double value) {
    return value < 0x1p63 ? (uint64_t)(value + 0.5) : INT64_MAX;
}

void tl_print_diff(const struct tl_diff *diff);
void tl_print_diff_as_json(const struct tl_diff *diff, double limit, bool failed);
/* Names on standard error each row that is over the limit. */
void tl_complain_about_diff(const struct tl_diff *diff, double limit);

#endif
