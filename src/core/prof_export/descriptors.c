#include "core/prof_export/descriptors.h"

enum { STATUS_ON = 1 };

enum owner { SITE, COUNTER, MESSAGES };

static uint64_t key_of(enum owner owner, uint32_t id, enum tl_prof_type type) {
    return (uint64_t)owner << 40 | (uint64_t)type << 32 | id;
}

static uint32_t find_or_add(struct tl_easy_descriptors *descriptors, enum owner owner,
                            const struct tl_site *site, enum tl_prof_type type) {
    uint64_t key = key_of(owner, site->id, type);
    uint64_t place = tl_map_get(&descriptors->places, key);
    if (place) return (uint32_t)place - 1;
    uint32_t id = (uint32_t)descriptors->all.count;
    uint8_t status = site->status ? (uint8_t)(site->status - 1) : STATUS_ON;
    TL_PUSH(&descriptors->all,
            (struct tl_prof_descriptor){id, site->line, site->colour, type, status, site->name, site->file});
    tl_map_set(&descriptors->places, key, (uint64_t)id + 1);
    return id;
}

static enum tl_prof_type type_of(const struct tl_site *site) {
    if (site->kind != TL_SITE_LABEL) return TL_PROF_BLOCK;
    return site->use == TL_LABEL_VALUE || site->use == TL_LABEL_COUNTER ? TL_PROF_VALUE : TL_PROF_EVENT;
}

void tl_easy_descriptors_init(struct tl_easy_descriptors *descriptors, const struct tl_capture *capture) {
    *descriptors = (struct tl_easy_descriptors){.capture = capture};
    TL_EACH (site, &tl_capture_catalog(capture)->sites)
        if (!site->parent && (site->kind != TL_SITE_LABEL || site->status))
            find_or_add(descriptors, SITE, site, type_of(site));
}

void tl_easy_descriptors_release(struct tl_easy_descriptors *descriptors) {
    TL_RELEASE(&descriptors->all);
    tl_map_release(&descriptors->places);
}

bool tl_easy_describe_span(const struct tl_easy_descriptors *descriptors, uint32_t site,
                           struct tl_prof_record *record) {
    const struct tl_site *own = tl_capture_site(descriptors->capture, site);
    uint32_t described = own->parent ? own->parent : site;
    uint64_t place = tl_map_get(&descriptors->places, key_of(SITE, described, TL_PROF_BLOCK));
    record->descriptor = (uint32_t)place - 1;
    record->name = own->parent ? own->name : "";
    return place != 0;
}

static void describe_note(struct tl_easy_descriptors *descriptors, const struct tl_note_event *note,
                          enum tl_prof_type type, struct tl_prof_record *record) {
    const struct tl_site *own = tl_capture_site(descriptors->capture, note->site);
    const struct tl_site *described = own->parent ? tl_capture_site(descriptors->capture, own->parent) : own;
    record->descriptor = find_or_add(descriptors, SITE, described, type);
    record->name = own->parent ? own->name : type == TL_PROF_EVENT ? note->text : "";
}

static bool describe_value(struct tl_easy_descriptors *descriptors, const struct tl_value_event *value,
                           struct tl_prof_record *record) {
    if (value->type > TL_VALUE_POINTER) return false;
    record->descriptor =
        find_or_add(descriptors, SITE, tl_capture_site(descriptors->capture, value->site), TL_PROF_VALUE);
    record->value = (struct tl_prof_value){
        .type = (uint8_t)(value->type == TL_VALUE_POINTER ? TL_VALUE_U64 : value->type),
        .is_array = value->type == TL_VALUE_STRING || (value->flags & TL_VALUE_IS_ARRAY),
        .id = value->id,
        .data = value->data.data,
        .size = value->data.size,
    };
    return true;
}

static void describe_counter(struct tl_easy_descriptors *descriptors, const struct tl_counter_event *reading,
                             struct tl_prof_record *record) {
    const struct tl_counter_record *counter = tl_capture_counter(descriptors->capture, reading->id);
    record->descriptor = find_or_add(
        descriptors, COUNTER, &(struct tl_site){.id = counter->id, .name = counter->name}, TL_PROF_VALUE);
    record->value = (struct tl_prof_value){
        .type = counter->type == TL_COUNTER_REAL ? TL_VALUE_DOUBLE : TL_VALUE_I64,
        .data = &reading->value,
        .size = sizeof reading->value,
    };
}

bool tl_easy_describe_event(struct tl_easy_descriptors *descriptors, const struct tl_event *event,
                            struct tl_prof_record *record) {
    switch (event->kind) {
    case TL_EVENT_VALUE: return describe_value(descriptors, &event->value, record);
    case TL_EVENT_COUNTER: describe_counter(descriptors, &event->counter, record); return true;
    case TL_EVENT_MARK: describe_note(descriptors, &event->note, TL_PROF_BLOCK, record); return true;
    case TL_EVENT_INSTANT:
    case TL_EVENT_FRAME_MARK: describe_note(descriptors, &event->note, TL_PROF_EVENT, record); return true;
    case TL_EVENT_LOG:
        record->descriptor =
            find_or_add(descriptors, MESSAGES, &(struct tl_site){.name = "message"}, TL_PROF_EVENT);
        record->name = event->log.text;
        return true;
    default: return false;
    }
}
