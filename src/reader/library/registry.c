#include "reader/library/registry.h"

#include "core/base/text.h"
#include "core/format/tick/fields.h"

enum { MAX_STACK_DEPTH = 1 << 16 };

const char *tl_registry_text(struct tl_registry *known, const char *text) {
    if (text && strnlen(text, TL_MAX_FIELD_SIZE + 1) > TL_MAX_FIELD_SIZE)
        TL_FAULT(known, E2BIG, "a text is longer than 1 MiB");
    return text && !known->fault ? text : "";
}

unsigned tl_registry_choice(struct tl_registry *known, unsigned value, unsigned last, const char *field) {
    if (value > last) TL_FAULT(known, EINVAL, "%u is no value of %s", value, field);
    return value <= last ? value : 0;
}

static struct tl_key key_of(struct tl_registry *known, const uint64_t numbers[3], const char *const *texts,
                            size_t count) {
    struct tl_key key = {.numbers = {numbers[0], numbers[1], numbers[2]}};
    for (size_t i = 0; i < count; i++) key.texts[i] = tl_key_text(tl_registry_text(known, texts[i]));
    return key;
}

/* Sets `*id`, and returns whether it is new. */
static bool claim(struct tl_registry *known, struct tl_intern *ids, struct tl_key key, uint32_t *id) {
    *id = (uint32_t)tl_intern_get(ids, key);
    if (!*id && ids->count + 1 >= TL_MAX_ID)
        TL_FAULT(known, E2BIG, "the capture has too many different names or stacks");
    if (*id || known->fault) return false;
    *id = (uint32_t)ids->count + 1;
    tl_intern_set(ids, key, *id);
    return true;
}

uint32_t tl_registry_process(struct tl_registry *known, uint32_t pid) {
    struct tl_process_record process = {.pid = pid};
    if (pid && claim(known, &known->processes, (struct tl_key){.numbers = {pid}}, &process.id))
        tl_write_process(known->writer, &process);
    return process.id;
}

uint32_t tl_registry_thread(struct tl_registry *known, uint32_t pid, uint32_t tid) {
    struct tl_thread_record thread = {.process = tl_registry_process(known, pid), .tid = tid};
    if (tid && claim(known, &known->threads, (struct tl_key){.numbers = {pid, tid}}, &thread.id))
        tl_write_thread(known->writer, &thread);
    return thread.id;
}

uint32_t tl_registry_module(struct tl_registry *known, const char *name, const char *path,
                            const char *build_id) {
    if (!name || !*name) name = tl_basename(tl_registry_text(known, path));
    if (!*name && (!path || !*path)) return 0;
    struct tl_module_record module = {0, name, path, build_id};
    struct tl_key key = key_of(known, (uint64_t[3]){0}, (const char *[]){name, path, build_id}, 3);
    if (claim(known, &known->modules, key, &module.id)) tl_write_module(known->writer, &module);
    return module.id;
}

static uint32_t add_site(struct tl_registry *known, struct tl_site site) {
    uint64_t numbers[] = {site.kind << 8 | site.use, site.module, (uint64_t)site.line << 32 | site.colour};
    struct tl_key key = key_of(known, numbers, (const char *[]){site.name, site.symbol, site.file}, 3);
    if (!claim(known, &known->sites, key, &site.id)) return site.id;
    tl_write_site(known->writer, &site);
    if (site.kind != TL_SITE_LABEL)
        tl_intern_set(&known->spans_by_name, key_of(known, (uint64_t[3]){0}, &site.name, 1), site.id);
    return site.id;
}

uint32_t tl_registry_span(struct tl_registry *known, const tickline_span *span) {
    static const enum tl_site_kind kinds[] = {[TICKLINE_SPAN_ZONE] = TL_SITE_ZONE,
                                              [TICKLINE_SPAN_HOOK] = TL_SITE_HOOK,
                                              [TICKLINE_SPAN_METHOD] = TL_SITE_METHOD,
                                              [TICKLINE_SPAN_MARK] = TL_SITE_MARK};
    struct tl_site site = {
        .kind = kinds[tl_registry_choice(known, span->kind, TICKLINE_SPAN_MARK, "tickline_span_kind")],
        .name = span->name,
        .symbol = span->symbol,
        .module = tl_registry_module(known, span->module, NULL, NULL),
        .file = span->file,
        .line = span->line,
        .colour = span->colour,
    };
    return add_site(known, site);
}

uint32_t tl_registry_span_name(struct tl_registry *known, const char *name) {
    if (!name || !*name) return 0;
    uint32_t id = (uint32_t)tl_intern_get(&known->spans_by_name, key_of(known, (uint64_t[3]){0}, &name, 1));
    return id ? id : tl_registry_span(known, &(tickline_span){.name = name});
}

uint32_t tl_registry_label(struct tl_registry *known, const char *name, enum tl_label_use use) {
    if (use == TL_LABEL_OTHER && (!name || !*name)) return 0;
    return add_site(known, (struct tl_site){.kind = TL_SITE_LABEL, .name = name, .use = use});
}

static uint32_t add_stack_frame(struct tl_registry *known, const tickline_stack_frame *given) {
    struct tl_stack_frame_record frame = {
        .flags = given->flags & ~(uint32_t)TICKLINE_STACK_TRUNCATED,
        .module = tl_registry_module(known, given->module, given->module_path, given->build_id),
        .address = given->address,
        .function = given->function,
        .file = given->file,
        .line = given->line,
        .symbol = given->symbol,
    };
    uint64_t numbers[] = {frame.address, frame.module, (uint64_t)frame.line << 32 | frame.flags};
    struct tl_key key = key_of(known, numbers, (const char *[]){frame.function, frame.file, frame.symbol}, 3);
    if (claim(known, &known->stack_frames, key, &frame.id)) tl_write_stack_frame(known->writer, &frame);
    return frame.id;
}

uint32_t tl_registry_stack(struct tl_registry *known, const tickline_stack_frame *innermost) {
    known->path.count = 0;
    for (const tickline_stack_frame *frame = innermost; frame && !known->fault; frame = frame->caller) {
        TL_PUSH(&known->path, frame);
        if (known->path.count > MAX_STACK_DEPTH)
            TL_FAULT(known, E2BIG, "a stack is over 65,536 deep, or loops");
    }
    struct tl_stack_record link = {0};
    while (known->path.count && !known->fault) {
        const tickline_stack_frame *frame = known->path.items[--known->path.count];
        bool cut = !frame->caller && (frame->flags & TICKLINE_STACK_TRUNCATED);
        link =
            (struct tl_stack_record){0, link.id, add_stack_frame(known, frame), cut ? TL_STACK_TRUNCATED : 0};
        struct tl_key key = {.numbers = {link.caller, link.stack_frame, cut}};
        if (claim(known, &known->stacks, key, &link.id)) tl_write_stack(known->writer, &link);
    }
    return link.id;
}

static struct tl_key counter_key(struct tl_registry *known, uint32_t pid,
                                 const tickline_counter_definition *counter) {
    return key_of(known, (uint64_t[]){counter->id, pid, counter->type},
                  (const char *[]){counter->category, counter->name, counter->description}, 3);
}

void tl_registry_counter(struct tl_registry *known, uint32_t pid, const tickline_counter_definition *given) {
    if (!pid) pid = given->pid;
    if (!given->id) TL_FAULT(known, EINVAL, "a counter's id must not be 0");
    if (given->type != TICKLINE_NUMBER_INTEGER && given->type != TICKLINE_NUMBER_REAL)
        TL_FAULT(known, EINVAL, "counter %u is neither an integer nor a real", given->id);
    struct tl_counter_record counter = {
        .process = tl_registry_process(known, pid),
        .type = (enum tl_counter_type)given->type,
        .category = given->category,
        .name = given->name,
        .description = given->description,
        .initial.integer = given->initial.integer,
        .source_id = given->id,
    };
    if (claim(known, &known->counters, counter_key(known, pid, given), &counter.id))
        tl_write_counter(known->writer, &counter);
    if (known->fault) return;
    tl_map_set(&known->counters_by_id, given->id, counter.id);
    tl_map_set(&known->counters_by_id, (uint64_t)pid << 32 | given->id, counter.id);
}

uint32_t tl_registry_find_counter(struct tl_registry *known, uint32_t pid,
                                  const tickline_counter_value *value) {
    const tickline_counter_definition *definition = value->definition;
    uint64_t id =
        definition ? tl_intern_get(&known->counters, counter_key(known, definition->pid, definition)) : 0;
    if (!id) id = tl_map_get(&known->counters_by_id, (uint64_t)pid << 32 | value->id);
    if (!id) id = tl_map_get(&known->counters_by_id, value->id);
    if (!id) TL_FAULT(known, EINVAL, "counter %u has a value but no definition yet", value->id);
    return (uint32_t)id;
}
