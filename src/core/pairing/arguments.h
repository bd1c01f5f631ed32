/* The values of `record --arg`. Each arrives just before its call's begin or end, and waits to take that
 * event's time. */
#ifndef TL_CORE_PAIRING_ARGUMENTS_H
#define TL_CORE_PAIRING_ARGUMENTS_H

#include "core/base/array.h"
#include "core/format/tick/writer.h"
#include "core/ring/arguments.h"

struct tl_pairing_thread;
struct tl_open_span;

struct tl_waiting_argument {
    uint64_t sp; /* shifted by TL_SP_SHIFT */
    struct tl_event event;
    char data[TL_MAX_ARGUMENT_TEXT];
};

struct tl_waiting_arguments {
    struct tl_writer *writer;
    TL_ARRAY(struct tl_waiting_argument) values;
};

/* Holds a value until its call's event comes. `event` is a TL_EVENT_VALUE that lacks only its time. */
void tl_arguments_wait(struct tl_pairing_thread *thread, struct tl_writer *writer, uint64_t sp,
                       const struct tl_event *event);
/* Writes the waiting values of the encoder's top span, which begins or ends now. `flag` is
 * TL_VALUE_IS_ARGUMENT or TL_VALUE_IS_RESULT. */
void tl_arguments_attach(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint32_t flag);
/* Forgets the values that the event at `sp` did not take, and any that signal handlers left behind. */
void tl_arguments_drop(struct tl_pairing_thread *thread, uint64_t sp);

#endif
