#include "output/http/request.h"

#include "core/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void tl_request_reply(struct tl_request *request, const char *type, const void *bytes, size_t size) {
    if (request->status) return;
    request->status = TL_HTTP_OK;
    request->type = type;
    tl_put(&request->body, bytes, size);
}

void tl_request_refuse(struct tl_request *request, unsigned status, const char *format, ...) {
    if (request->status) return;
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    tl_request_reply(request, "text/plain; charset=utf-8", text, strlen(text));
    request->status = status;
    tl_free(text);
}

static const char *text_of(struct tl_request *request, const char *key, const char *absent) {
    const char *text = request->find(request->source, key);
    return text ? text : absent;
}

/* Returns where the digits end, or NULL. */
static const char *read_number(const char *text, uint64_t most, uint64_t *number) {
    if (!isdigit((unsigned char)*text)) return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno || *number > most ? NULL : end;
}

uint64_t tl_request_number(struct tl_request *request, const char *key, uint64_t most, uint64_t absent) {
    const char *text = text_of(request, key, NULL);
    if (!text) return absent;
    uint64_t number = 0;
    const char *end = read_number(text, most, &number);
    if (end && !*end) return number;
    tl_request_refuse(request, TL_HTTP_BAD_REQUEST, "%s must be a whole number of at most %" PRIu64, key,
                      most);
    return absent;
}

tl_request_ids tl_request_id_list(struct tl_request *request, const char *key) {
    tl_request_ids ids = {0};
    for (const char *rest = text_of(request, key, NULL); rest; rest = *rest ? rest + 1 : NULL) {
        uint64_t id = 0;
        rest = read_number(rest, UINT32_MAX, &id);
        if (!rest || (*rest && *rest != ',')) {
            tl_request_refuse(request, TL_HTTP_BAD_REQUEST, "%s must be ids with commas between them", key);
            ids.count = 0;
            break;
        }
        TL_PUSH(&ids, (uint32_t)id);
    }
    TL_SORT(&ids, tl_compare_u32);
    size_t count = 0;
    TL_EACH (id, &ids)
        if (!count || ids.items[count - 1] != *id) ids.items[count++] = *id;
    ids.count = count;
    return ids;
}

size_t tl_request_choice(struct tl_request *request, const char *key, const char *const *choices) {
    const char *text = text_of(request, key, choices[0]);
    for (size_t i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0) return i;
    tl_request_refuse(request, TL_HTTP_BAD_REQUEST, "%s has an unknown value; try %s", key, choices[0]);
    return 0;
}
