/* Folded stacks, as flamegraph.pl reads them: a line for each path of functions, with its own weight. */
#ifndef TL_OUTPUT_EXPORT_FOLDED_H
#define TL_OUTPUT_EXPORT_FOLDED_H

#include "output/export/profile.h"

/* Returns 0 or a negative errno. */
int tl_export_folded(const struct tl_profile *profile, int fd);

#endif
