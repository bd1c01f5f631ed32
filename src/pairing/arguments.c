#include "pairing/arguments.h"

#include "base/compiler.h"
#include "pairing/stack.h"

#include <string.h>

enum { MOST_WAITING = 1024 };

void tl_arguments_wait(struct tl_pairing_thread *thread, struct tl_writer *writer, uint64_t sp,
                       const struct tl_event *event) {
    struct tl_waiting_arguments *arguments = &thread->arguments;
    if (arguments->values.count == MOST_WAITING) arguments->values.count = 0;
    arguments->writer = writer;
    TL_EXTEND(&arguments->values, arguments->values.count + 1);
    struct tl_waiting_argument *value = &TL_LAST(&arguments->values);
    value->sp = sp << TL_SP_SHIFT;
    value->event = *event;
    value->event.value.data.size = TL_MIN(event->value.data.size, sizeof value->data);
    memcpy(value->data, event->value.data.data, value->event.value.data.size);
}

void tl_arguments_attach(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint32_t flag) {
    TL_EACH (value, &thread->arguments.values) {
        if (value->sp != span->sp || value->event.value.owner != span->site ||
            !(value->event.value.flags & flag))
            continue;
        value->event.time = thread->time;
        value->event.value.data.data = value->data;
        tl_write_event(thread->arguments.writer, &value->event);
    }
}

void tl_arguments_drop(struct tl_pairing_thread *thread, uint64_t sp) {
    struct tl_waiting_arguments *arguments = &thread->arguments;
    while (arguments->values.count && tl_sp_above(TL_LAST(&arguments->values).sp, sp) <= 0)
        arguments->values.count--;
}
