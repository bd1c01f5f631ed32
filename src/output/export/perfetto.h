/* Writes Perfetto's protobuf trace. */
#ifndef TL_OUTPUT_EXPORT_PERFETTO_H
#define TL_OUTPUT_EXPORT_PERFETTO_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* Returns 0 or a negative errno. */
int tl_export_perfetto(const struct tl_capture *capture, const struct tl_selection *selection, int fd);

#endif
