/* Writes Chrome's JSON trace format. */
#ifndef TL_EXPORT_CHROME_H
#define TL_EXPORT_CHROME_H

#include "capture/capture.h"
#include "capture/selection.h"

/* Returns 0 or a negative errno. */
int tl_export_chrome(const struct tl_capture *capture, const struct tl_selection *selection, int fd);

#endif
