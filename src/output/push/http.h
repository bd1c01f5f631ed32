/* Posts to one server. It follows no redirect, and no error that it describes holds a credential. */
#ifndef TL_OUTPUT_PUSH_HTTP_H
#define TL_OUTPUT_PUSH_HTTP_H

#include "core/base/buffer.h"
#include "core/base/error.h"

#include <stdbool.h>

struct tl_http;

struct tl_http_options {
    const char *url; /* http or https, perhaps with a path; a user, a password or a query is refused */
    /* The prefix of the environment's credentials: with "X", X_USER and X_PASSWORD are sent as Basic, or
     * X_TOKEN as Bearer. */
    const char *variables;
    uint64_t timeout_ns; /* for each attempt */
};

/* Sends nothing yet. -EINVAL means that the URL or the credentials are at fault. */
int tl_http_open(const struct tl_http_options *options, struct tl_http **http, struct tl_error *error);
void tl_http_close(struct tl_http *http); /* accepts NULL */

struct tl_http_request {
    const char *path;           /* below the URL's own, such as "/ingest" */
    const char *const *query;   /* name, value, ..., NULL; values are escaped here. May be NULL */
    const char *const *headers; /* "Name: value", ..., NULL. May be NULL */
    const void *body;
    size_t size;
    /* The request may safely arrive twice. If false, it is retried only if the server cannot have taken
     * it. */
    bool repeatable;
};

/* Returns 0 for a status of 2xx. Makes up to four attempts, then describes what the server said. */
int tl_http_post(struct tl_http *http, const struct tl_http_request *request, struct tl_error *error);
/* The start of the last reply's body, until the next request. */
const char *tl_http_reply(const struct tl_http *http);

#endif
