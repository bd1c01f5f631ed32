/* Writes Chrome's JSON trace format. */
#ifndef TL_OUTPUT_EXPORT_CHROME_H
#define TL_OUTPUT_EXPORT_CHROME_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* Returns 0 or a negative errno. */
int tl_export_chrome(const struct tl_capture *capture, const struct tl_selection *selection, int fd);

#endif
