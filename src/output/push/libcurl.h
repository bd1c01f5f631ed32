/* libcurl, loaded on first use. Linking it and the libraries that it needs would slow every command's start.
 */
#ifndef TL_OUTPUT_PUSH_LIBCURL_H
#define TL_OUTPUT_PUSH_LIBCURL_H

#include "core/base/error.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

// clang-format off
#define TL_CURL_FUNCTIONS(X)                                                                                 \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_perform) X(easy_strerror)             \
    X(slist_append) X(slist_free_all)
// clang-format on

struct tl_libcurl {
#define TL_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    TL_CURL_FUNCTIONS(TL_CURL_MEMBER)
#undef TL_CURL_MEMBER
};

/* The library stays loaded. */
int tl_libcurl_load(struct tl_libcurl *curl, struct tl_error *error);

#endif
