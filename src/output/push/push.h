/* output/push sends captures to servers that gather them from many machines, a file for each kind of server.
 * It runs on the thread of `tickline push`. This header has what each of those files is given. */
#ifndef TL_OUTPUT_PUSH_PUSH_H
#define TL_OUTPUT_PUSH_PUSH_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "output/push/http.h"

struct tl_label {
    char *key;   /* letters, digits and underscores, and no digit first */
    char *value; /* UTF-8 */
};

/* The indexes of the labels that every push has. */
enum { TL_LABEL_SERVICE, TL_LABEL_HOST, TL_LABEL_VERSION, TL_FIXED_LABELS };

struct tl_push {
    const struct tl_capture *capture;
    const char *path;                     /* of the capture */
    const struct tl_selection *selection; /* selects everything, and reports progress */
    struct tl_http *http;
    TL_ARRAY(struct tl_label) labels; /* no key twice; the host and the version may be empty */
    /* Says something to the user, such as what was sent. */
    void (*tell)(void *context, const char *text);
    void *context;
};

/* Call it first, on all zeros. The host is this machine, and the others are empty. */
void tl_push_add_fixed_labels(struct tl_push *push);
/* Copies both texts, and replaces a label with the same key. */
void tl_push_set_label(struct tl_push *push, const char *key, const char *value);
/* Names the service after the capture's program, unless it has a name. */
void tl_push_default_service(struct tl_push *push);
/* Closes `http` too. */
void tl_push_release(struct tl_push *push);

#endif
