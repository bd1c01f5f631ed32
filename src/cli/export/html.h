/* The viewer's page as one file, with the replies that it needs for the tables, the flame graphs and the
 * slowest calls. viewer/src/api/saved.ts reads them. */
#ifndef TL_CLI_EXPORT_HTML_H
#define TL_CLI_EXPORT_HTML_H

#include "cli/input.h"

/* The page shows `name` as the capture's. Returns 0 or a negative errno. */
int tl_write_html(const struct tl_input *input, const char *name, int fd);

#endif
