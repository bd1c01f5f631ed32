/* Instants, messages, counters, values, and names of threads and generated code. */
#include "guest/zones/sites.h"

#include "core/format/tick/events.h"
#include "guest/zones/store.h"

#include <errno.h>
#include <string.h>

_Static_assert((int)TICKLINE_STRING == (int)TL_VALUE_STRING, "captures number the types alike");

static void send_words(tickline_site *site, const char *name, uint32_t kind, uint64_t first,
                       uint64_t second) {
    struct tl_routed routed = tl_route(site, name);
    tl_send(routed.library, routed.route,
            &(struct tl_raw_event){.tag = TL_TAG(kind, routed.site), .words = {first, second}});
}

void tickline_instant(tickline_site *site, const char *name) {
    send_words(site, name, TL_SLOT_INSTANT, 0, 0);
}

void tickline_counter(tickline_site *site, const char *name, int64_t number) {
    send_words(site, name, TL_SLOT_COUNTER, (uint64_t)number, 0);
}

void tickline_counter_real(tickline_site *site, const char *name, double number) {
    send_words(site, name, TL_SLOT_COUNTER, (union tl_number){.real = number}.bits, 1);
}

/* `count` items of `size` bytes, which is 0 for no known type. */
static void send_data(struct tl_routed routed, struct tl_raw_event *event, size_t count, size_t size) {
    if (!(routed.route & (TL_TO_RECORDER | TL_TO_MEMORY))) return;
    if (!size || (count && !event->data)) {
        tl_report_fault(routed.library, TL_FAULT_BAD_VALUE);
        return;
    }
    if (count > TICKLINE_MAX_DATA / size) tl_report_fault(routed.library, TL_FAULT_LONG_DATA);
    event->size = (uint32_t)(TL_MIN(count, TICKLINE_MAX_DATA / size) * size);
    tl_send(routed.library, routed.route, event);
}

size_t tl_type_size(tickline_type type) {
    return (size_t)type <= TICKLINE_STRING ? tl_value_size(type) : 0;
}

static void send_value(tickline_site *site, const char *name, tickline_type type, struct tl_raw_event *event,
                       size_t count) {
    struct tl_routed routed = tl_route(site, name);
    event->tag = TL_TAG(TL_SLOT_VALUE, routed.site);
    event->words[1] |= type;
    send_data(routed, event, count, tl_type_size(type));
}

void tickline_value(tickline_site *site, const char *name, tickline_type type, const void *value,
                    uint64_t id) {
    send_value(site, name, type, &(struct tl_raw_event){.words = {id}, .data = value}, 1);
}

void tickline_values(tickline_site *site, const char *name, tickline_type type, const void *values,
                     size_t count, uint64_t id) {
    send_value(site, name, type,
               &(struct tl_raw_event){.words = {id, TL_VALUE_IS_ARRAY << 8}, .data = values}, count);
}

/* A null text counts as one byte, so that it is reported as a fault. */
static size_t length_of(const char *text) {
    return text ? strnlen(text, TICKLINE_MAX_DATA + 1) : 1;
}

void tickline_text(tickline_site *site, const char *name, const char *text, uint64_t id) {
    tickline_values(site, name, TICKLINE_STRING, text, length_of(text), id);
}

void tickline_message(const char *text) {
    const struct tl_library *library = tl_library();
    if (!tl_routes(library)) return;
    send_data((struct tl_routed){library, 0, library->attach_control.active},
              &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_MESSAGE, 0), .data = text}, length_of(text), 1);
}

int tickline_jit_name(const void *code, size_t size, const char *name) {
    if (!code || !size || size > TL_MAX_JIT_CODE_SIZE || !name) return -EINVAL;
    const struct tl_library *library = tl_library();
    if (!tl_routes(library)) return 0;
    struct tl_raw_event event = {
        .tag = TL_TAG(TL_SLOT_JIT_NAME, 0), .words = {(uintptr_t)code, size}, .data = name};
    send_data((struct tl_routed){library, 0, library->attach_control.active}, &event, length_of(name), 1);
    return 0;
}

int tickline_save(void) {
    const struct tl_library *library = tl_library();
    if (!(tl_routes(library) & TL_TO_RECORDER)) return -ENOTCONN;
    tl_send(library, TL_TO_RECORDER, &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_SAVE, 0)});
    return 0;
}

void tickline_thread_name(const char *name) {
    struct tl_library *library = tl_library();
    if (!library) return;
    if (!name) {
        tl_report_fault(library, TL_FAULT_NULL_NAME);
        return;
    }
    struct tl_guest_thread *thread = tl_guest_thread(library);
    uint32_t size = (uint32_t)strnlen(name, sizeof thread->name - 1);
    memcpy(thread->name, name, size);
    thread->name[size] = '\0';
    tl_send(library, library->attach_control.active,
            &(struct tl_raw_event){
                .tag = TL_TAG(TL_SLOT_THREAD_NAME, 0), .size = size, .words = {1}, .data = name});
    tl_store_rename(library);
}
