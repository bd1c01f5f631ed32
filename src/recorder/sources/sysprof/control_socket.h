/* Offers a program the socket through which Sysprof's collector asks for its rings. */
#ifndef TL_RECORDER_SOURCES_SYSPROF_CONTROL_SOCKET_H
#define TL_RECORDER_SOURCES_SYSPROF_CONTROL_SOCKET_H

#include "core/base/error.h"

#include <stdbool.h>

/* If `always`, or if the program shows signs of the collector: leaves one end of a socket open across exec,
 * names it in our environment, and sets `own_end`. Else that is 0. Call it before making the program's
 * environment. */
int tl_sysprof_offer_socket(const char *path, bool always, int *own_end, struct tl_error *error);

#endif
