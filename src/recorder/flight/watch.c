#include "recorder/flight/watch.h"

#include "core/base/text.h"

/* Past this many, the frames of new threads share one series for each name. */
enum { MAX_THREAD_SERIES = 64 };

bool tl_trigger_names(const struct tl_trigger *trigger, const char *name) {
    return strlen(name) == trigger->name_size && memcmp(name, trigger->text, trigger->name_size) == 0;
}

static uint32_t triggers_naming(const struct tl_flight_watch *watch, const char *name) {
    uint32_t triggers = 0;
    for (size_t i = 0; i < watch->options->trigger_count; i++)
        if (tl_trigger_names(&watch->options->triggers[i], name)) triggers |= 1U << i;
    return triggers;
}

static struct tl_watched_site site_of(const struct tl_flight_watch *watch, uint32_t id) {
    return id < watch->sites.count ? watch->sites.items[id] : (struct tl_watched_site){0};
}

static void take_site(struct tl_flight_watch *watch, const struct tl_site *site) {
    const char *name = site->name ? site->name : "";
    struct tl_watched_site watched = {.name = tl_intern(&watch->names, tl_text_key(name))};
    if (site->kind != TL_SITE_LABEL) {
        watched.triggers = triggers_naming(watch, name);
        TL_EACH (pattern, &watch->frame_names) watched.is_frame |= tl_is_frame_name(*pattern, name);
    }
    watch->appeared |= watched.triggers;
    TL_EXTEND(&watch->sites, site->id + 1);
    watch->sites.items[site->id] = watched;
}

void tl_flight_watch_record(struct tl_flight_watch *watch, enum tl_record_kind kind, const void *record) {
    if (kind == TL_RECORD_SITE) take_site(watch, record);
    if (kind == TL_RECORD_LOSS) {
        const struct tl_loss_record *loss = record;
        tl_map_set(&watch->losses, loss->thread, loss->time + 1);
    }
    if (kind != TL_RECORD_METADATA) return;
    const struct tl_metadata_record *metadata = record;
    if (strcmp(metadata->key, "frame") == 0) TL_PUSH(&watch->frame_names, tl_strdup(metadata->value));
}

/* Those of `triggers` that so long a span fires. */
static uint32_t fired_by(const struct tl_flight_watch *watch, uint32_t triggers, uint64_t duration) {
    uint32_t fired = 0;
    for (; triggers; triggers &= triggers - 1)
        if (duration > watch->limits[__builtin_ctz(triggers)]) fired |= triggers & -triggers;
    return fired;
}

static void check(struct tl_flight_watch *watch, uint32_t triggers, uint64_t start, uint64_t duration) {
    for (uint32_t fired = fired_by(watch, triggers, duration); fired; fired &= fired - 1)
        watch->fire(watch->context, (uint32_t)__builtin_ctz(fired), start, duration);
}

static uint64_t series_key(const struct tl_flight_watch *watch, uint32_t site, uint32_t thread) {
    return site_of(watch, site).name << 32 | thread;
}

/* Returns the triggers that are about frames. */
static uint32_t count_frame(struct tl_flight_watch *watch, struct tl_frame frame) {
    if (watch->series.count >= MAX_THREAD_SERIES &&
        !tl_map_get(&watch->series, series_key(watch, frame.site, frame.thread)))
        frame.thread = 0;
    uint64_t key = series_key(watch, frame.site, frame.thread);
    if (!tl_map_get(&watch->series, key)) tl_map_set(&watch->series, key, watch->series.count + 1);
    frame.series = (uint32_t)tl_map_get(&watch->series, key) - 1;
    tl_frame_stats_add(&watch->frames, &frame);
    uint32_t triggers = triggers_naming(watch, "frame");
    watch->appeared |= triggers;
    return triggers;
}

static struct tl_map *marks_of(const struct tl_flight_watch *watch, uint32_t thread) {
    return (struct tl_map *)(uintptr_t)tl_map_get(&watch->marks, thread);
}

static void free_marks(struct tl_map *marks) {
    if (marks) tl_map_release(marks);
    tl_free(marks);
}

void tl_flight_watch_forget(struct tl_flight_watch *watch, uint32_t thread) {
    free_marks(marks_of(watch, thread));
    tl_map_set(&watch->marks, thread, 0);
    tl_map_set(&watch->losses, thread, 0);
}

static void take_frame_mark(struct tl_flight_watch *watch, const struct tl_event *mark) {
    struct tl_frame frame = {0, mark->note.site, mark->thread, mark->time, mark->duration};
    if (!mark->duration) {
        if (!marks_of(watch, mark->thread))
            tl_map_set(&watch->marks, mark->thread, (uintptr_t)TL_NEW(struct tl_map));
        uint64_t name = site_of(watch, frame.site).name;
        uint64_t after_last = tl_map_get(marks_of(watch, mark->thread), name);
        tl_map_set(marks_of(watch, mark->thread), name, mark->time + 1);
        if (!after_last || after_last - 1 > mark->time ||
            tl_map_get(&watch->losses, mark->thread) > after_last)
            return;
        frame.start = after_last - 1;
        frame.duration = mark->time - frame.start;
    }
    check(watch, count_frame(watch, frame), frame.start, frame.duration);
}

void tl_flight_watch_event(struct tl_flight_watch *watch, const struct tl_event *event) {
    if (event->kind == TL_EVENT_FRAME_MARK) take_frame_mark(watch, event);
    if (event->kind != TL_EVENT_MARK) return;
    tl_span_sums_add_mark(&watch->spans, &TL_SELECT_ALL, event);
    check(watch, site_of(watch, event->note.site).triggers, event->time, event->duration);
}

/* The tally shows whether the chunk's spans need to be seen one by one. */
static bool is_of_note(const struct tl_flight_watch *watch) {
    const struct tl_span_tally *tally = &watch->tally;
    TL_EACH (site, &tally->sites) {
        struct tl_watched_site watched = site_of(watch, site->id);
        uint64_t longest = site->figures.unfinished ? UINT64_MAX : site->figures.max;
        if (watched.is_frame || fired_by(watch, watched.triggers, longest)) return true;
    }
    TL_EACH (piece, &tally->pieces)
        if (fired_by(watch, site_of(watch, tally->sites.items[piece->span.site].id).triggers,
                     piece->duration))
            return true;
    return false;
}

static void take_span(struct tl_flight_watch *watch, struct tl_frame span, bool may_be_frame) {
    struct tl_watched_site site = site_of(watch, span.site);
    if (site.is_frame && may_be_frame) site.triggers |= count_frame(watch, span);
    check(watch, site.triggers, span.start, span.duration);
}

static void see_each_span(struct tl_flight_watch *watch, uint32_t thread) {
    struct tl_span_decoder *decoder = &watch->decoder;
    const uint32_t *ids = decoder->sites.items;
    TL_ARRAY(struct tl_span) stack = {0};
    size_t open_frames = 0;
    TL_EACH (span, &decoder->open) {
        TL_PUSH(&stack, *span);
        open_frames += site_of(watch, ids[span->site]).is_frame;
    }
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; tl_span_decoder_next(decoder, &event);) {
        struct tl_span span = event.span;
        if (event.op == TL_OP_BEGIN || event.op == TL_OP_RESUME) {
            if (event.op == TL_OP_BEGIN) span.start = event.time;
            TL_PUSH(&stack, span);
            open_frames += site_of(watch, ids[span.site]).is_frame;
        } else if (event.op == TL_OP_SETTLE || event.op == TL_OP_SETTLE_UNFINISHED) {
            take_span(watch, (struct tl_frame){0, ids[span.site], thread, span.start, event.duration}, false);
        } else if (event.op <= TL_OP_PARK && stack.count) {
            span = stack.items[--stack.count];
            open_frames -= site_of(watch, ids[span.site]).is_frame;
            if (event.op == TL_OP_PARK) continue;
            take_span(watch,
                      (struct tl_frame){0, ids[span.site], thread, span.start, event.time - span.start},
                      event.op == TL_OP_END && !open_frames);
        }
    }
    TL_RELEASE(&stack);
}

static bool open_chunk(struct tl_flight_watch *watch, const struct tl_chunk_entry *entry,
                       const void *payload) {
    watch->tally.until = UINT64_MAX;
    return tl_span_decoder_open(&watch->decoder, entry, tl_cursor_over(payload, entry->size),
                                watch->decompress);
}

bool tl_flight_watch_spans(struct tl_flight_watch *watch, const struct tl_chunk_entry *entry,
                           const void *payload) {
    if (!open_chunk(watch, entry, payload) || !(tl_span_decoder_summary(&watch->decoder, &watch->tally) ||
                                                tl_span_decoder_replay(&watch->decoder, &watch->tally)))
        return false;
    tl_span_sums_add_sites(&watch->spans, &watch->tally, entry->thread);
    TL_EACH (piece, &watch->tally.pieces)
        tl_span_sums_add_piece(&watch->spans, &TL_SELECT_ALL, watch->tally.sites.items[piece->span.site].id,
                               piece, entry->thread);
    if (is_of_note(watch)) see_each_span(watch, entry->thread);
    return watch->decoder.depth_at_end;
}

void tl_flight_watch_sum_open(struct tl_flight_watch *watch, const struct tl_chunk_entry *entry,
                              const void *payload, uint64_t now, struct tl_span_sums *sums) {
    const struct tl_span_tally *tally = &watch->tally;
    if (!open_chunk(watch, entry, payload) || !tl_span_decoder_replay(&watch->decoder, &watch->tally)) return;
    now = TL_MAX(now, tally->now);
    TL_EACH (open, &tally->stack) {
        uint64_t self = open == &TL_LAST(&tally->stack) ? now - tally->now : 0;
        struct tl_span_piece piece = {open->span, TL_PIECE_UNFINISHED, self, now - open->span.start};
        tl_span_sums_add_piece(sums, &TL_SELECT_ALL, tally->sites.items[open->span.site].id, &piece,
                               entry->thread);
    }
}

void tl_flight_watch_release(struct tl_flight_watch *watch) {
    tl_span_sums_release(&watch->spans);
    tl_frame_stats_release(&watch->frames);
    TL_EACH (pattern, &watch->frame_names) tl_free(*pattern);
    TL_RELEASE(&watch->frame_names);
    TL_RELEASE(&watch->sites);
    tl_intern_release(&watch->names);
    tl_map_release(&watch->series);
    for (size_t i = 0; i < watch->marks.capacity; i++)
        free_marks((struct tl_map *)(uintptr_t)watch->marks.entries[i].value);
    tl_map_release(&watch->marks);
    tl_map_release(&watch->losses);
    tl_span_decoder_release(&watch->decoder);
    tl_tally_release(&watch->tally);
}
