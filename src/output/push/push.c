#include "output/push/push.h"

#include "core/base/text.h"
#include "core/base/utf8.h"

#include <limits.h>
#include <unistd.h>

void tl_push_set_label(struct tl_push *push, const char *key, const char *value) {
    TL_EACH (label, &push->labels) {
        if (strcmp(label->key, key) != 0) continue;
        tl_free(label->value);
        label->value = tl_valid_utf8(value);
        return;
    }
    TL_PUSH(&push->labels, (struct tl_label){tl_strdup(key), tl_valid_utf8(value)});
}

void tl_push_add_fixed_labels(struct tl_push *push) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    tl_push_set_label(push, "service", "");
    tl_push_set_label(push, "host", host);
    tl_push_set_label(push, "version", "");
}

void tl_push_default_service(struct tl_push *push) {
    const char *program = tl_capture_process(push->capture, 1)->name;
    if (!*push->labels.items[TL_LABEL_SERVICE].value)
        tl_push_set_label(push, "service", *program ? program : "unknown");
}

void tl_push_release(struct tl_push *push) {
    tl_http_close(push->http);
    TL_EACH (label, &push->labels) {
        tl_free(label->key);
        tl_free(label->value);
    }
    TL_RELEASE(&push->labels);
}
