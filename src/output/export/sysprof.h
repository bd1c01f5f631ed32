/* Writes a capture as a Sysprof file, for release 3.46 and later. */
#ifndef TL_OUTPUT_EXPORT_SYSPROF_H
#define TL_OUTPUT_EXPORT_SYSPROF_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* `fd` is borrowed. `tell` gets a sentence for each kind of thing that the format could not hold. Returns 0
 * or a negative errno. */
int tl_export_sysprof(const struct tl_capture *capture, const struct tl_selection *selection, int fd,
                      void (*tell)(void *context, const char *text), void *context);

#endif
