/* What the table in event_kinds.h says of each kind of event, for code that treats all kinds alike. */
#ifndef TL_CORE_FORMAT_TICK_EVENT_SCHEMA_H
#define TL_CORE_FORMAT_TICK_EVENT_SCHEMA_H

#include "core/format/tick/catalog.h"
#include "core/format/tick/events.h"

struct tl_event_schema {
    enum tl_event_reach reach;
    enum tl_event_scope scope;
    struct tl_field_list layout;
};

/* The columns that every kind begins with. */
enum { TL_TIME_COLUMN, TL_DURATION_COLUMN, TL_PROCESS_COLUMN, TL_THREAD_COLUMN };

// clang-format off
#define TL_COLUMN(kind, member) {TL_FIELD(kind, struct tl_event, member)}
#define TL_REFERENCE(record, member) {TL_FIELD(ID, struct tl_event, member), .refers_to = TL_RECORD_##record}
#define TL_ADDED_COLUMN(kind, member) {TL_FIELD(kind, struct tl_event, member), .is_optional = true}
#define TL_KIND_SCHEMA(name, reach, scope, ...) \
    [name] = {reach, scope, {{TL_COLUMN(DELTA, time), TL_COLUMN(U64, duration), \
                              TL_REFERENCE(PROCESS, process), TL_REFERENCE(THREAD, thread), __VA_ARGS__}}},
// clang-format on

extern const struct tl_event_schema tl_event_schemas[TL_EVENT_KINDS];

/* Calls `visit` for each field that refers to a record, with that record's kind. `visit` may change the
 * id. */
void tl_event_each_reference(struct tl_event *event,
                             void (*visit)(void *context, enum tl_record_kind kind, uint32_t *id),
                             void *context);
bool tl_event_has_stack(const struct tl_event *event);

/* Gives the event its own copies of the text and bytes that it borrows, until they are released. */
void tl_event_copy_data(struct tl_event *event);
void tl_event_release_data(struct tl_event *event);

#endif
