/* The events that are not edges of nested spans. */
#include "core/ingest/ingester.h"

#include "core/base/compiler.h"
#include "core/ingest/call_queue.h"
#include "core/ingest/heap_queue.h"
#include "core/ingest/managed.h"
#include "core/ingest/tasks.h"
#include "core/ingest/unfinished.h"
#include "core/pairing/accounts.h"
#include "core/pairing/arguments.h"
#include "core/pairing/coroutines.h"
#include "core/ring/coroutine_events.h"

#include <string.h>

struct record {
    struct tl_event event; /* with its place and time */
    uint32_t number;       /* of its site, as events know it */
    uint32_t site;
    uint64_t words[2];
    const char *data; /* followed by a NUL */
    size_t size;
};

static bool take_counter(struct tl_ingester *ingester, struct tl_ingested_process *process,
                         struct record *record) {
    const struct tl_ingester_options *options = &ingester->options;
    struct tl_shared_site_copy copy;
    enum tl_counter_type type = record->words[1] ? TL_COUNTER_REAL : TL_COUNTER_INTEGER;
    uint64_t place = (uint64_t)record->event.process << 32 | record->site << 2 | type;
    uint32_t id = (uint32_t)tl_map_get(&process->counters, place);
    if (!id) {
        /* Places in the source that use one name feed one counter. */
        if (!options->read_site(options->site_context, record->number, &copy)) return false;
        struct tl_key key = {{type}, {tl_key_text(copy.name)}};
        id = (uint32_t)tl_intern_get(&process->named_counters, key);
        if (!id) {
            id = ++options->catalog->last_counter;
            tl_write_counter(ingester->writer,
                             &(struct tl_counter_record){id, record->event.process, type,
                                                         .category = "program", .name = copy.name});
        }
        tl_intern_set(&process->named_counters, key, id);
        tl_map_set(&process->counters, place, id);
    }
    record->event.kind = TL_EVENT_COUNTER;
    record->event.counter = (struct tl_counter_event){id, {.bits = record->words[0]}};
    return true;
}

static bool take_times(struct tl_ingester *ingester, struct record *record) {
    uint64_t origin = ingester->source.origin;
    uint64_t start = record->words[0];
    uint64_t end = record->words[1];
    if (end < start || end < origin || end - origin > ingester->source.latest) {
        ingester->faults[TL_FAULT_BAD_TIMES]++;
        return false;
    }
    record->event.time = TL_MAX(start, origin) - origin;
    record->event.duration = end - origin - record->event.time;
    return true;
}

/* Frame marks with recording switched off between them make no frame. */
static void note_gap(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                     const struct record *mark) {
    if (mark->words[0] != thread->last_stop)
        tl_write_loss(ingester->writer,
                      &(struct tl_loss_record){thread->id, TL_LOSS_SWITCHED_OFF, mark->event.time, 0});
    thread->last_stop = mark->words[0];
    thread->after_frame_mark = mark->event.time + 1;
}

static bool take_with_site(struct tl_ingester *ingester, struct tl_ingested_thread *thread, uint32_t kind,
                           struct record *record) {
    struct tl_event *event = &record->event;
    event->note = (struct tl_note_event){record->site, record->data};
    switch (kind) {
    case TL_SLOT_VALUE:
        event->kind = TL_EVENT_VALUE;
        event->value = (struct tl_value_event){.site = record->site,
                                               .type = (enum tl_value_type)(record->words[1] & 0xff),
                                               .flags = (uint32_t)(record->words[1] >> 8),
                                               .id = record->words[0],
                                               .data = {record->data, record->size},
                                               .span = tl_open_span_id(thread->encoder, 0)};
        break;
    case TL_SLOT_ARGUMENT:
        event->kind = TL_EVENT_VALUE;
        event->value = (struct tl_value_event){
            .site = record->site,
            .owner = tl_source_site(&ingester->source, (record->words[1] >> 32) % TL_MAX_SITES),
            .type = (enum tl_value_type)(record->words[1] & 0xff),
            .flags = record->words[1] >> 8 & 0xff,
            .data = {record->data, record->size}};
        tl_arguments_wait(thread->pairing, ingester->writer, record->words[0], event);
        return true;
    case TL_SLOT_COUNTER:
        if (!take_counter(ingester, thread->process, record)) return false;
        break;
    case TL_SLOT_INSTANT: event->kind = TL_EVENT_INSTANT; break;
    case TL_SLOT_FRAME:
        event->kind = TL_EVENT_FRAME_MARK;
        if (!record->words[1]) {
            note_gap(ingester, thread, record);
            break;
        }
        if (!take_times(ingester, record)) return true;
        event->duration = TL_MAX(event->duration, 1);
        break;
    case TL_SLOT_BETWEEN:
        event->kind = TL_EVENT_MARK;
        if (!take_times(ingester, record)) return true;
        break;
    case TL_SLOT_TASK_BEGIN:
    case TL_SLOT_TASK_END:
        tl_ingester_take_task(ingester, thread, record->site, record->event.time, record->words,
                              kind == TL_SLOT_TASK_END);
        return true;
    default: return false;
    }
    tl_write_event(ingester->writer, event);
    return true;
}

static void take_jit_name(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                          struct record *record) {
    const struct tl_ingest_listeners *listeners = ingester->options.listeners;
    record->event.kind = TL_EVENT_JIT_NAME;
    record->event.jit = (struct tl_jit_name_event){record->words[0], record->words[1], record->data};
    tl_write_event(ingester->writer, &record->event);
    if (listeners->take_jit_name)
        listeners->take_jit_name(listeners->jit_context, thread->process->pid, &record->event);
}

static bool take_record(struct tl_ingester *ingester, struct tl_ingested_thread *thread, uint32_t kind,
                        struct record *record) {
    switch (kind) {
    case TL_SLOT_THREAD_NAME:
        tl_ingester_name_thread(ingester, thread, record->data, record->size,
                                record->words[0] ? TL_NAME_CHOSEN : TL_NAME_SEEN);
        return true;
    case TL_SLOT_FAULT:
        if (record->number < TL_FAULTS) ingester->faults[record->number]++;
        return record->number < TL_FAULTS;
    case TL_SLOT_MESSAGE:
        record->event.kind = TL_EVENT_LOG;
        record->event.log = (struct tl_log_event){.severity = TL_LOG_MESSAGE, .text = record->data};
        tl_write_event(ingester->writer, &record->event);
        return true;
    case TL_SLOT_METERS:
        tl_pairing_thread_hold(thread->pairing, record->words[0], record->words[1] - ingester->source.origin);
        return tl_accounts_take(thread->pairing, thread->process->id, thread->id, record->number,
                                record->data, record->size);
    case TL_SLOT_OBJECT ... TL_SLOT_MANAGED_THREAD:
        tl_ingester_take_managed(ingester, thread, record->event, TL_TAG(kind, record->number), record->words,
                                 record->data);
        return true;
    case TL_SLOT_ESCAPE_CAUSE: tl_explain_escape(thread, record->words[0], record->number); return true;
    case TL_SLOT_SAVE:
        if (ingester->options.request_save)
            ingester->options.request_save(ingester->options.context, record->event.time);
        return true;
    case TL_SLOT_JIT_NAME: take_jit_name(ingester, thread, record); return true;
    default:
        record->site = tl_source_site(&ingester->source, record->number);
        return record->site && take_with_site(ingester, thread, kind, record);
    }
}

bool tl_ingester_take(struct tl_ingester *ingester, struct tl_ingested_thread *thread, struct tl_slot slot,
                      uint8_t *payload) {
    uint64_t time = tl_slot_time(slot, ingester->source.origin);
    uint64_t amount = tl_slot_sp(slot);
    uint32_t kind = tl_slot_kind(slot);
    if (kind <= TL_SLOT_LAST_SPAN) {
        tl_ingester_lose(ingester, thread, TL_LOSS_TOO_DEEP, 1);
        return true;
    }
    if (time > ingester->source.latest) return false;
    if (kind == TL_SLOT_LOSS) {
        tl_ingester_lose(ingester, thread, TL_LOSS_RING_FULL, amount);
        tl_ingester_mark_heap(ingester, thread, TL_HEAP_LOST, time);
    }
    if (kind == TL_SLOT_PAUSE) {
        uint64_t start = tl_pairing_thread_advance(thread->pairing, time - TL_MIN(amount, time));
        tl_span_pause(thread->encoder, (enum tl_pause_reason)tl_slot_site(slot), start,
                      tl_pairing_thread_advance(thread->pairing, time));
    }
    if (tl_is_coroutine_event(kind)) {
        uint64_t words[2] = {0};
        if (kind >= TL_SLOT_FIRST_RECORD) memcpy(words, payload, sizeof words);
        return tl_coroutines_take(thread->pairing, slot, words);
    }
    if (tl_is_heap_record(kind)) {
        struct tl_slot slots[2] = {slot};
        memcpy(&slots[1], payload, sizeof slots[1]);
        return tl_ingester_take_blocks(ingester, thread, slots, 2);
    }
    if (kind == TL_SLOT_STACK || kind == TL_SLOT_MODULE)
        return tl_ingester_take_definition(ingester, thread, slot, payload);
    if (tl_is_call_slot(kind)) return tl_ingester_take_call(ingester, thread, slot, payload);
    if (kind < TL_SLOT_FIRST_RECORD) return kind == TL_SLOT_LOSS || kind == TL_SLOT_PAUSE;
    struct record record = {.event = {.process = thread->process->id, .thread = thread->id, .time = time},
                            .number = tl_slot_site(slot),
                            .data = (const char *)payload + sizeof record.words,
                            .size = amount};
    memcpy(record.words, payload, sizeof record.words);
    payload[sizeof record.words + amount] = '\0';
    return take_record(ingester, thread, kind, &record);
}
