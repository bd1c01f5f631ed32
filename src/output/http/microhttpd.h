/* libmicrohttpd, loaded only to serve. It brings a TLS library, which would slow every command's start, and
 * whose destructor hangs under a preloaded AddressSanitizer. */
#ifndef TL_OUTPUT_HTTP_MICROHTTPD_H
#define TL_OUTPUT_HTTP_MICROHTTPD_H

#include "core/base/error.h"

#include <microhttpd.h>

// clang-format off
#define TL_MHD_FUNCTIONS(X)                                                                                  \
    X(start_daemon) X(stop_daemon) X(lookup_connection_value) X(get_connection_info)                         \
    X(create_response_from_buffer) X(add_response_header) X(queue_response) X(destroy_response)
// clang-format on

struct tl_microhttpd {
#define TL_MHD_MEMBER(name) __typeof__(MHD_##name) *(name);
    TL_MHD_FUNCTIONS(TL_MHD_MEMBER)
#undef TL_MHD_MEMBER
};

/* The library stays loaded. */
int tl_microhttpd_load(struct tl_microhttpd *mhd, struct tl_error *error);

#endif
