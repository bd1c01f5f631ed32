/* Writes Perfetto's protobuf trace. */
#ifndef TL_EXPORT_PERFETTO_H
#define TL_EXPORT_PERFETTO_H

#include "capture/capture.h"
#include "capture/selection.h"

/* Returns 0 or a negative errno. */
int tl_export_perfetto(const struct tl_capture *capture, const struct tl_selection *selection, int fd);

#endif
