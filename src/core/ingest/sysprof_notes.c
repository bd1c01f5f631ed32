#include "core/ingest/sysprof_notes.h"

#include "core/base/compiler.h"

enum { MAX_SITES = 1 << 17, MAX_COUNTERS = 1 << 16 };

void tl_syscap_notes_release(struct tl_syscap_notes *notes) {
    tl_intern_release(&notes->sites);
    tl_intern_release(&notes->counters);
    tl_map_release(&notes->bindings);
    tl_buffer_release(&notes->links);
}

uint32_t tl_syscap_site(struct tl_syscap_notes *notes, enum tl_site_kind kind, const char *name) {
    struct tl_key key = {{kind}, {tl_key_text(name)}};
    if (notes->sites.count >= MAX_SITES && !tl_intern_get(&notes->sites, key)) {
        notes->is_crowded = true;
        name = "[other names]";
        key.texts[0] = tl_key_text(name);
    }
    uint32_t id = (uint32_t)tl_intern_get(&notes->sites, key);
    if (id) return id;
    id = ++notes->catalog->last_site;
    tl_write_site(notes->catalog->writer, &(struct tl_site){.id = id, .kind = kind, .name = name});
    tl_intern_set(&notes->sites, key, id);
    return id;
}

/* 0 if there are too many. */
static uint32_t counter_id(struct tl_syscap_notes *notes, const struct tl_syscap_counter *counter,
                           uint32_t scope, uint32_t process) {
    struct tl_key key = {{scope, process, counter->id, counter->type},
                         {tl_key_text(counter->category), tl_key_text(counter->name)}};
    uint32_t id = (uint32_t)tl_intern_get(&notes->counters, key);
    if (id) return id;
    if (notes->counters.count == MAX_COUNTERS) {
        notes->is_crowded = true;
        return 0;
    }
    id = ++notes->catalog->last_counter;
    tl_write_counter(notes->catalog->writer,
                     &(struct tl_counter_record){id, process, counter->type, counter->category, counter->name,
                                                 counter->description, counter->initial, counter->id});
    tl_intern_set(&notes->counters, key, id);
    return id;
}

static uint64_t binding(uint32_t scope, uint32_t id, bool is_wide) {
    return (uint64_t)scope << 32 | (uint64_t)is_wide << 31 | id;
}

static void define_counters(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                            struct tl_syscap_scope scope, uint32_t process, bool replaces) {
    for (size_t i = 0; i < frame->count; i++) {
        struct tl_syscap_counter counter = tl_syscap_counter(frame, i);
        uint32_t id = counter_id(notes, &counter, scope.narrow, process);
        uint64_t narrow = binding(scope.narrow, counter.id, false);
        uint64_t wide = binding(scope.wide, counter.id, true);
        if (replaces || !tl_map_get(&notes->bindings, narrow)) tl_map_set(&notes->bindings, narrow, id);
        if (!tl_map_get(&notes->bindings, wide)) tl_map_set(&notes->bindings, wide, id);
    }
}

void tl_syscap_foresee_counters(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                                struct tl_syscap_scope scope, uint32_t process) {
    define_counters(notes, frame, scope, process, false);
}

static uint32_t find_counter(const struct tl_syscap_notes *notes, struct tl_syscap_scope scope, uint32_t id) {
    if (id >> 24) return 0;
    uint64_t found = tl_map_get(&notes->bindings, binding(scope.narrow, id, false));
    return (uint32_t)(found ? found : tl_map_get(&notes->bindings, binding(scope.wide, id, true)));
}

static void write_readings(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                           struct tl_syscap_scope scope, struct tl_event event) {
    event.kind = TL_EVENT_COUNTER;
    notes->links.size = 0;
    struct tl_syscap_reading reading;
    for (size_t slot = 0; tl_syscap_next_reading(frame, &slot, &reading);) {
        event.counter = (struct tl_counter_event){find_counter(notes, scope, reading.id), reading.value};
        tl_put_u32(&notes->links, event.counter.id);
        if (event.counter.id)
            tl_write_event(notes->catalog->writer, &event);
        else
            notes->undefined_readings++;
    }
}

static void write_mark(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                       struct tl_event event) {
    char name[sizeof frame->mark.group + sizeof frame->mark.name];
    stpcpy(stpcpy(stpcpy(name, frame->mark.group), "/"), frame->mark.name);
    event.kind = TL_EVENT_MARK;
    event.note = (struct tl_note_event){tl_syscap_site(notes, TL_SITE_MARK, name), frame->text};
    tl_write_event(notes->catalog->writer, &event);
}

bool tl_syscap_write_note(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                          struct tl_syscap_scope scope, struct tl_event event) {
    switch (frame->type) {
    case TL_SYSCAP_MARK: write_mark(notes, frame, event); return true;
    case TL_SYSCAP_COUNTERS: define_counters(notes, frame, scope, event.process, true); return true;
    case TL_SYSCAP_COUNTER_SET: write_readings(notes, frame, scope, event); return true;
    case TL_SYSCAP_LOG:
        event.kind = TL_EVENT_LOG;
        event.log = (struct tl_log_event){frame->log.severity, frame->log.domain, frame->text};
        tl_write_event(notes->catalog->writer, &event);
        return true;
    default: return false;
    }
}
