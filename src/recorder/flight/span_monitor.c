#include "recorder/flight/span_monitor.h"

#include "core/base/text.h"

/* Past this many, the frames of new threads share one series for each name. */
enum { MAX_THREAD_SERIES = 64 };

bool tl_trigger_names(const struct tl_trigger *trigger, const char *name) {
    return strlen(name) == trigger->name_size && memcmp(name, trigger->text, trigger->name_size) == 0;
}

static uint32_t triggers_naming(const struct tl_span_monitor *monitor, const char *name) {
    uint32_t triggers = 0;
    for (size_t i = 0; i < monitor->options->trigger_count; i++)
        if (tl_trigger_names(&monitor->options->triggers[i], name)) triggers |= 1U << i;
    return triggers;
}

static struct tl_monitored_site site_of(const struct tl_span_monitor *monitor, uint32_t id) {
    return id < monitor->sites.count ? monitor->sites.items[id] : (struct tl_monitored_site){0};
}

static void take_site(struct tl_span_monitor *monitor, const struct tl_site *site) {
    const char *name = site->name ? site->name : "";
    struct tl_monitored_site monitored = {.name = tl_intern(&monitor->names, tl_text_key(name))};
    if (site->kind != TL_SITE_LABEL) {
        monitored.triggers = triggers_naming(monitor, name);
        TL_EACH (pattern, &monitor->frame_names) monitored.is_frame |= tl_is_frame_name(*pattern, name);
    }
    monitor->appeared |= monitored.triggers;
    TL_EXTEND(&monitor->sites, site->id + 1);
    monitor->sites.items[site->id] = monitored;
}

void tl_span_monitor_record(struct tl_span_monitor *monitor, enum tl_record_kind kind, const void *record) {
    if (kind == TL_RECORD_SITE) take_site(monitor, record);
    if (kind == TL_RECORD_LOSS) {
        const struct tl_loss_record *loss = record;
        tl_map_set(&monitor->losses, loss->thread, loss->time + 1);
    }
    if (kind != TL_RECORD_METADATA) return;
    const struct tl_metadata_record *metadata = record;
    if (strcmp(metadata->key, "frame") == 0) TL_PUSH(&monitor->frame_names, tl_strdup(metadata->value));
}

/* Those of `triggers` that so long a span fires. */
static uint32_t fired_by(const struct tl_span_monitor *monitor, uint32_t triggers, uint64_t duration) {
    uint32_t fired = 0;
    for (; triggers; triggers &= triggers - 1)
        if (duration > monitor->limits[__builtin_ctz(triggers)]) fired |= triggers & -triggers;
    return fired;
}

static void check(struct tl_span_monitor *monitor, uint32_t triggers, uint64_t start, uint64_t duration) {
    for (uint32_t fired = fired_by(monitor, triggers, duration); fired; fired &= fired - 1)
        monitor->fire(monitor->context, (uint32_t)__builtin_ctz(fired), start, duration);
}

static uint64_t series_key(const struct tl_span_monitor *monitor, uint32_t site, uint32_t thread) {
    return site_of(monitor, site).name << 32 | thread;
}

/* Returns the triggers that are about frames. */
static uint32_t count_frame(struct tl_span_monitor *monitor, struct tl_frame frame) {
    if (monitor->series.count >= MAX_THREAD_SERIES &&
        !tl_map_get(&monitor->series, series_key(monitor, frame.site, frame.thread)))
        frame.thread = 0;
    uint64_t key = series_key(monitor, frame.site, frame.thread);
    if (!tl_map_get(&monitor->series, key)) tl_map_set(&monitor->series, key, monitor->series.count + 1);
    frame.series = (uint32_t)tl_map_get(&monitor->series, key) - 1;
    tl_frame_stats_add(&monitor->frames, &frame);
    uint32_t triggers = triggers_naming(monitor, "frame");
    monitor->appeared |= triggers;
    return triggers;
}

static struct tl_map *marks_of(const struct tl_span_monitor *monitor, uint32_t thread) {
    return (struct tl_map *)(uintptr_t)tl_map_get(&monitor->marks, thread);
}

static void free_marks(struct tl_map *marks) {
    if (marks) tl_map_release(marks);
    tl_free(marks);
}

void tl_span_monitor_forget(struct tl_span_monitor *monitor, uint32_t thread) {
    free_marks(marks_of(monitor, thread));
    tl_map_set(&monitor->marks, thread, 0);
    tl_map_set(&monitor->losses, thread, 0);
}

static void take_frame_mark(struct tl_span_monitor *monitor, const struct tl_event *mark) {
    struct tl_frame frame = {0, mark->note.site, mark->thread, mark->time, mark->duration};
    if (!mark->duration) {
        if (!marks_of(monitor, mark->thread))
            tl_map_set(&monitor->marks, mark->thread, (uintptr_t)TL_NEW(struct tl_map));
        uint64_t name = site_of(monitor, frame.site).name;
        uint64_t after_last = tl_map_get(marks_of(monitor, mark->thread), name);
        tl_map_set(marks_of(monitor, mark->thread), name, mark->time + 1);
        if (!after_last || after_last - 1 > mark->time ||
            tl_map_get(&monitor->losses, mark->thread) > after_last)
            return;
        frame.start = after_last - 1;
        frame.duration = mark->time - frame.start;
    }
    check(monitor, count_frame(monitor, frame), frame.start, frame.duration);
}

void tl_span_monitor_event(struct tl_span_monitor *monitor, const struct tl_event *event) {
    if (event->kind == TL_EVENT_FRAME_MARK) take_frame_mark(monitor, event);
    if (event->kind != TL_EVENT_MARK) return;
    tl_span_sums_add_mark(&monitor->spans, &TL_SELECT_ALL, event);
    check(monitor, site_of(monitor, event->note.site).triggers, event->time, event->duration);
}

/* The tally shows whether the chunk's spans need to be seen one by one. */
static bool is_of_note(const struct tl_span_monitor *monitor) {
    const struct tl_span_tally *tally = &monitor->tally;
    TL_EACH (site, &tally->sites) {
        struct tl_monitored_site monitored = site_of(monitor, site->id);
        uint64_t longest = site->figures.unfinished ? UINT64_MAX : site->figures.max;
        if (monitored.is_frame || fired_by(monitor, monitored.triggers, longest)) return true;
    }
    TL_EACH (piece, &tally->pieces)
        if (fired_by(monitor, site_of(monitor, tally->sites.items[piece->span.site].id).triggers,
                     piece->duration))
            return true;
    return false;
}

static void take_span(struct tl_span_monitor *monitor, struct tl_frame span, bool may_be_frame) {
    struct tl_monitored_site site = site_of(monitor, span.site);
    if (site.is_frame && may_be_frame) site.triggers |= count_frame(monitor, span);
    check(monitor, site.triggers, span.start, span.duration);
}

static void see_each_span(struct tl_span_monitor *monitor, uint32_t thread) {
    struct tl_span_decoder *decoder = &monitor->decoder;
    const uint32_t *ids = decoder->sites.items;
    TL_ARRAY(struct tl_span) stack = {0};
    size_t open_frames = 0;
    TL_EACH (span, &decoder->open) {
        TL_PUSH(&stack, *span);
        open_frames += site_of(monitor, ids[span->site]).is_frame;
    }
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; tl_span_decoder_next(decoder, &event);) {
        struct tl_span span = event.span;
        if (event.op == TL_OP_BEGIN || event.op == TL_OP_RESUME) {
            if (event.op == TL_OP_BEGIN) span.start = event.time;
            TL_PUSH(&stack, span);
            open_frames += site_of(monitor, ids[span.site]).is_frame;
        } else if (event.op == TL_OP_SETTLE || event.op == TL_OP_SETTLE_UNFINISHED) {
            take_span(monitor, (struct tl_frame){0, ids[span.site], thread, span.start, event.duration},
                      false);
        } else if (event.op <= TL_OP_PARK && stack.count) {
            span = stack.items[--stack.count];
            open_frames -= site_of(monitor, ids[span.site]).is_frame;
            if (event.op == TL_OP_PARK) continue;
            take_span(monitor,
                      (struct tl_frame){0, ids[span.site], thread, span.start, event.time - span.start},
                      event.op == TL_OP_END && !open_frames);
        }
    }
    TL_RELEASE(&stack);
}

static bool open_chunk(struct tl_span_monitor *monitor, const struct tl_chunk_entry *entry,
                       const void *payload) {
    monitor->tally.until = UINT64_MAX;
    return tl_span_decoder_open(&monitor->decoder, entry, tl_cursor_over(payload, entry->size),
                                monitor->decompress);
}

bool tl_span_monitor_spans(struct tl_span_monitor *monitor, const struct tl_chunk_entry *entry,
                           const void *payload) {
    if (!open_chunk(monitor, entry, payload) ||
        !(tl_span_decoder_summary(&monitor->decoder, &monitor->tally) ||
          tl_span_decoder_replay(&monitor->decoder, &monitor->tally)))
        return false;
    tl_span_sums_add_sites(&monitor->spans, &monitor->tally, entry->thread);
    TL_EACH (piece, &monitor->tally.pieces)
        tl_span_sums_add_piece(&monitor->spans, &TL_SELECT_ALL,
                               monitor->tally.sites.items[piece->span.site].id, piece, entry->thread);
    if (is_of_note(monitor)) see_each_span(monitor, entry->thread);
    return monitor->decoder.depth_at_end;
}

void tl_span_monitor_sum_open(struct tl_span_monitor *monitor, const struct tl_chunk_entry *entry,
                              const void *payload, uint64_t now, struct tl_span_sums *sums) {
    const struct tl_span_tally *tally = &monitor->tally;
    if (!open_chunk(monitor, entry, payload) || !tl_span_decoder_replay(&monitor->decoder, &monitor->tally))
        return;
    now = TL_MAX(now, tally->now);
    TL_EACH (open, &tally->stack) {
        uint64_t self = open == &TL_LAST(&tally->stack) ? now - tally->now : 0;
        struct tl_span_piece piece = {open->span, TL_PIECE_UNFINISHED, self, now - open->span.start};
        tl_span_sums_add_piece(sums, &TL_SELECT_ALL, tally->sites.items[open->span.site].id, &piece,
                               entry->thread);
    }
}

void tl_span_monitor_release(struct tl_span_monitor *monitor) {
    tl_span_sums_release(&monitor->spans);
    tl_frame_stats_release(&monitor->frames);
    TL_EACH (pattern, &monitor->frame_names) tl_free(*pattern);
    TL_RELEASE(&monitor->frame_names);
    TL_RELEASE(&monitor->sites);
    tl_intern_release(&monitor->names);
    tl_map_release(&monitor->series);
    for (size_t i = 0; i < monitor->marks.capacity; i++)
        free_marks((struct tl_map *)(uintptr_t)monitor->marks.entries[i].value);
    tl_map_release(&monitor->marks);
    tl_map_release(&monitor->losses);
    tl_span_decoder_release(&monitor->decoder);
    tl_tally_release(&monitor->tally);
}
