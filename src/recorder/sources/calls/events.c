#include "recorder/sources/calls/events.h"

enum { BATCH_EVENTS = 2048 };

void tl_call_events_add(struct tl_call_events *events, const struct tl_event *event) {
    TL_PUSH(&events->batch, *event);
    struct tl_event *added = &TL_LAST(&events->batch);
    if (added->kind == TL_EVENT_WAIT)
        added->wait.stack = tl_guest_stack_name(&events->stacks, added->wait.stack);
    if (added->kind == TL_EVENT_WAKE)
        added->wake.stack = tl_guest_stack_name(&events->stacks, added->wake.stack);
    if (events->batch.count == BATCH_EVENTS) tl_call_events_flush(events);
}

void tl_call_events_flush(struct tl_call_events *events) {
    if (!events->batch.count) return;
    struct tl_writer *writer = tl_sink_lock(events->sink)->writer;
    TL_EACH (event, &events->batch) tl_write_event(writer, event);
    tl_sink_unlock(events->sink);
    events->batch.count = 0;
}

void tl_call_events_release(struct tl_call_events *events) {
    tl_guest_stacks_release(&events->stacks);
    TL_RELEASE(&events->batch);
}
