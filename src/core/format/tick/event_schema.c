#include "core/format/tick/event_schema.h"

#include "core/base/memory.h"
#include "core/base/text.h"

const struct tl_event_schema tl_event_schemas[TL_EVENT_KINDS] = {TL_EVENT_TABLE(TL_KIND_SCHEMA)};

#define EACH_FIELD(field, event)                                                                             \
    for (const struct tl_field *field = tl_event_schemas[(event)->kind].layout.fields; field->type; field++)

static void *member_of(const struct tl_event *event, const struct tl_field *field) {
    return (char *)event + field->offset;
}

void tl_event_each_reference(struct tl_event *event,
                             void (*visit)(void *context, enum tl_record_kind kind, uint32_t *id),
                             void *context) {
    EACH_FIELD(field, event) {
        if (field->refers_to) visit(context, field->refers_to, member_of(event, field));
    }
}

bool tl_event_has_stack(const struct tl_event *event) {
    EACH_FIELD(field, event) {
        if (field->refers_to == TL_RECORD_STACK && *(const uint32_t *)member_of(event, field)) return true;
    }
    return false;
}

void tl_event_copy_data(struct tl_event *event) {
    EACH_FIELD(field, event) {
        const char **text = member_of(event, field);
        struct tl_bytes *bytes = member_of(event, field);
        if (field->type == TL_FIELD_TEXT && *text) *text = tl_strdup(*text);
        if (field->type == TL_FIELD_BYTES)
            bytes->data = bytes->size ? tl_strndup(bytes->data, bytes->size) : NULL;
    }
}

void tl_event_release_data(struct tl_event *event) {
    EACH_FIELD(field, event) {
        if (field->type == TL_FIELD_TEXT) tl_free(*(void **)member_of(event, field));
        if (field->type == TL_FIELD_BYTES)
            tl_free((void *)((struct tl_bytes *)member_of(event, field))->data);
    }
}
