/* The viewer's page as one file, with the replies that it needs for the tables, the flame graphs and the
 * slowest calls. viewer/src/api/saved.ts reads them. */
#ifndef TL_OUTPUT_VIEW_SAVED_PAGE_H
#define TL_OUTPUT_VIEW_SAVED_PAGE_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* The page shows `name` as the capture's. Returns 0 or a negative errno. */
int tl_write_html(struct tl_capture *capture, const struct tl_selection *selection, const char *name, int fd);

#endif
