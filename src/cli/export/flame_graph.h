/* `export --to svg`. */
#ifndef TL_CLI_EXPORT_FLAME_GRAPH_H
#define TL_CLI_EXPORT_FLAME_GRAPH_H

#include "analysis/flame/weights.h"
#include "cli/input.h"

/* Returns 0 or a negative errno. An empty graph is an error. */
int tl_write_flame_graph(const struct tl_input *input, enum tl_flame_weight weight, int fd,
                         struct tl_error *error);

#endif
