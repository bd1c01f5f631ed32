/* Shows a comparison. `limit` is the percentage of --fail-over, or 0. */
#ifndef TL_CLI_DIFF_OUTPUT_H
#define TL_CLI_DIFF_OUTPUT_H

#include "analysis/diff/diff.h"

void tl_print_diff(const struct tl_diff *diff);
void tl_print_diff_as_json(const struct tl_diff *diff, double limit, bool failed);
/* Names on standard error each row that is over the limit. */
void tl_complain_about_diff(const struct tl_diff *diff, double limit);

#endif
