/* Writes a capture's flame graph, for `export --to svg`. */
#ifndef TL_OUTPUT_EXPORT_FLAME_GRAPH_H
#define TL_OUTPUT_EXPORT_FLAME_GRAPH_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "reader/analysis/flame/weights.h"

/* Returns 0 or a negative errno. An empty graph is an error. */
int tl_write_flame_graph(const struct tl_capture *capture, const struct tl_selection *selection,
                         enum tl_flame_weight weight, int fd, struct tl_error *error);

#endif
