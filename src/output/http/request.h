/* One request's parameters, and its reply. */
#ifndef TL_OUTPUT_HTTP_REQUEST_H
#define TL_OUTPUT_HTTP_REQUEST_H

#include "core/base/array.h"
#include "core/base/buffer.h"
#include "core/base/compiler.h"

#include <stdbool.h>

enum {
    TL_HTTP_OK = 200,
    TL_HTTP_SEE_OTHER = 303,
    TL_HTTP_BAD_REQUEST = 400,
    TL_HTTP_FORBIDDEN = 403,
    TL_HTTP_NOT_FOUND = 404,
    TL_HTTP_INTERNAL_ERROR = 500,
    TL_HTTP_NOT_YET = 503
};

struct tl_request {
    /* Lends a parameter's decoded value, or gives NULL. */
    const char *(*find)(void *source, const char *key);
    void *source;

    unsigned status; /* 0 until there is a reply */
    const char *type;
    struct tl_buffer body;
};

typedef TL_ARRAY(uint32_t) tl_request_ids;

/* A parameter that is malformed refuses the request, and reads as if it were absent. */
uint64_t tl_request_number(struct tl_request *request, const char *key, uint64_t most, uint64_t absent);
/* Returns the ids of a list such as 3,1,2, sorted and without repeats. Release with TL_RELEASE. */
tl_request_ids tl_request_id_list(struct tl_request *request, const char *key);
/* Returns the value's index in `choices`, which ends with NULL, or 0 if the parameter is absent. */
size_t tl_request_choice(struct tl_request *request, const char *key, const char *const *choices);

/* Only the first reply or refusal counts. `type` must outlive the request. */
void tl_request_reply(struct tl_request *request, const char *type, const void *bytes, size_t size);
/* Replies with a sentence, as plain text. */
void tl_request_refuse(struct tl_request *request, unsigned status, const char *format, ...) TL_PRINTF(3, 4);

#endif
