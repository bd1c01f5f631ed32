/* Cuts a range and some threads out of a capture, into a new one whose time starts with the range. */
#ifndef TL_OUTPUT_EXPORT_CUT_H
#define TL_OUTPUT_EXPORT_CUT_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* Returns 0 or a negative errno. */
int tl_export_cut(const struct tl_capture *capture, const struct tl_selection *selection, int fd,
                  struct tl_error *error);

#endif
