/* Keeps a capture's records in memory, and looks them up. */
#include "core/capture/compression.h"
#include "core/capture/state.h"

#include <stdlib.h>

/* A small file could unpack into any amount of records. Real ones stay far below this. */
enum { BASE_ALLOWANCE = 64 << 20, ALLOWANCE_PER_FILE_BYTE = 64 };

static const char unknown[] = "[unknown]";

static uint64_t place_key(enum tl_record_kind kind, uint32_t id) {
    return (uint64_t)kind << 32 | id;
}

/* 1 more than the index of the record with that id, or 0. */
#define PLACE(capture, kind, array, wanted)                                                                  \
    ((size_t)(wanted)-1 < (array)->count && (array)->items[(wanted)-1].id == (wanted)                        \
         ? (wanted)                                                                                          \
         : tl_map_get(&(capture)->places, place_key(kind, wanted)))

#define KEEP_BY_ID(capture, kind, array, record)                                                             \
    do {                                                                                                     \
        if (!(record).id) break;                                                                             \
        size_t place = PLACE(capture, kind, array, (record).id);                                             \
        if (!place) place = (array)->count + 1;                                                              \
        TL_EXTEND(array, place);                                                                             \
        if (place != (record).id) tl_map_set(&(capture)->places, place_key(kind, (record).id), place);       \
        (array)->items[place - 1] = (record);                                                                \
    } while (0)

static void keep_by_id(struct tl_capture *capture, enum tl_record_kind kind, union tl_record *record) {
    struct tl_catalog *catalog = &capture->catalog;
    if (kind == TL_RECORD_STACK && record->stack.caller >= record->stack.id) {
        record->stack.caller = 0;
        record->stack.flags |= TL_STACK_TRUNCATED;
    }
    switch (kind) {
    case TL_RECORD_SITE: KEEP_BY_ID(capture, kind, &catalog->sites, record->site); break;
    case TL_RECORD_MODULE: KEEP_BY_ID(capture, kind, &catalog->modules, record->module); break;
    case TL_RECORD_PROCESS: KEEP_BY_ID(capture, kind, &catalog->processes, record->process); break;
    case TL_RECORD_THREAD: KEEP_BY_ID(capture, kind, &catalog->threads, record->thread); break;
    case TL_RECORD_COUNTER: KEEP_BY_ID(capture, kind, &catalog->counters, record->counter); break;
    case TL_RECORD_STACK_FRAME: KEEP_BY_ID(capture, kind, &catalog->stack_frames, record->stack_frame); break;
    case TL_RECORD_STACK: KEEP_BY_ID(capture, kind, &catalog->stacks, record->stack); break;
    default: break;
    }
}

static void keep(struct tl_capture *capture, enum tl_record_kind kind, union tl_record *record) {
    struct tl_catalog *catalog = &capture->catalog;
    switch (kind) {
    case TL_RECORD_REFUSAL: TL_PUSH(&catalog->refusals, record->refusal); break;
    case TL_RECORD_REMARK: TL_PUSH(&catalog->remarks, record->remark); break;
    case TL_RECORD_LOSS: TL_PUSH(&catalog->losses, record->loss); break;
    case TL_RECORD_GAP: TL_PUSH(&catalog->gaps, record->gap); break;
    case TL_RECORD_PROGRESS:
        if (record->progress.source >= TL_SOURCE_KINDS) break;
        capture->progress[record->progress.source] = record->progress;
        capture->sources |= 1U << record->progress.source;
        break;
    case TL_RECORD_WARNING: TL_PUSH(&catalog->warnings, record->warning); break;
    case TL_RECORD_METADATA: TL_PUSH(&catalog->metadata, record->metadata); break;
    case TL_RECORD_CLOCK_POINT:
        if (record->elapsed.ticks > capture->elapsed.ticks && record->elapsed.monotonic_ns)
            capture->elapsed = record->elapsed;
        break;
    default: keep_by_id(capture, kind, record); break;
    }
}

/* Returns whether all the records were sound and within the allowance. */
static bool keep_block(struct tl_capture *capture, struct tl_cursor block, int64_t *allowance) {
    *allowance -= (int64_t)block.left;
    if (!block.left || *allowance < 0) return !block.failed && !block.left;
    TL_PUSH(&capture->blocks, memcpy(tl_alloc(block.left, 1), block.at, block.left));
    block.at = TL_LAST(&capture->blocks);
    union tl_record record;
    for (enum tl_record_kind kind; *allowance >= 0 && (kind = tl_take_record(&block, &record));) {
        keep(capture, kind, &record);
        *allowance -= (int64_t)sizeof record;
    }
    return !block.failed && !block.left;
}

int tl_compare_remark_subjects(const struct tl_remark_record *a, const struct tl_remark_record *b) {
    return a->site != b->site ? TL_COMPARE(a->site, b->site) : strcmp(a->function, b->function);
}

static int compare_remarks(const void *left, const void *right) {
    const struct tl_remark_record *a = left, *b = right;
    int order = tl_compare_remark_subjects(a, b);
    return order ? order : strcmp(a->text, b->text);
}

void tl_capture_load_catalog(struct tl_capture *capture) {
    struct tl_codec decompress = {tl_decompress, tl_compressor_new()};
    struct tl_buffer payload = {0};
    struct tl_buffer block = {0};
    int64_t allowance = BASE_ALLOWANCE + ALLOWANCE_PER_FILE_BYTE * (int64_t)TL_MIN(capture->size, 1ULL << 40);
    struct tl_chunk_run run = tl_capture_chunks(capture, TL_CHUNK_CATALOG);
    for (struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++) {
        struct tl_cursor in = tl_capture_read_chunk(capture, chunk, &payload);
        chunk->damaged =
            allowance < 0 ||
            !keep_block(capture, tl_take_block(&in, TL_MAX_BLOCK, &block, decompress), &allowance);
    }
    TL_SORT(&capture->catalog.remarks, compare_remarks);
    tl_buffer_release(&payload);
    tl_buffer_release(&block);
    tl_compressor_free(decompress.context);
}

void tl_capture_release_catalog(struct tl_capture *capture) {
    struct tl_catalog *catalog = &capture->catalog;
    TL_RELEASE(&catalog->sites);
    TL_RELEASE(&catalog->modules);
    TL_RELEASE(&catalog->processes);
    TL_RELEASE(&catalog->threads);
    TL_RELEASE(&catalog->counters);
    TL_RELEASE(&catalog->stack_frames);
    TL_RELEASE(&catalog->stacks);
    TL_RELEASE(&catalog->refusals);
    TL_RELEASE(&catalog->remarks);
    TL_RELEASE(&catalog->losses);
    TL_RELEASE(&catalog->gaps);
    TL_RELEASE(&catalog->warnings);
    TL_RELEASE(&catalog->metadata);
    TL_EACH (block, &capture->blocks) tl_free(*block);
    TL_RELEASE(&capture->blocks);
    tl_map_release(&capture->places);
}

const struct tl_catalog *tl_capture_catalog(const struct tl_capture *capture) {
    return &capture->catalog;
}

const struct tl_site *tl_capture_site(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_site blank = {.name = unknown, .symbol = "", .file = ""};
    size_t place = PLACE(capture, TL_RECORD_SITE, &capture->catalog.sites, id);
    return place ? &capture->catalog.sites.items[place - 1] : &blank;
}

const struct tl_module_record *tl_capture_module(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_module_record blank = {.name = "", .path = "", .build_id = ""};
    size_t place = PLACE(capture, TL_RECORD_MODULE, &capture->catalog.modules, id);
    return place ? &capture->catalog.modules.items[place - 1] : &blank;
}

const struct tl_process_record *tl_capture_process(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_process_record blank = {.name = ""};
    size_t place = PLACE(capture, TL_RECORD_PROCESS, &capture->catalog.processes, id);
    return place ? &capture->catalog.processes.items[place - 1] : &blank;
}

const struct tl_thread_record *tl_capture_thread(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_thread_record blank = {.name = ""};
    size_t place = PLACE(capture, TL_RECORD_THREAD, &capture->catalog.threads, id);
    return place ? &capture->catalog.threads.items[place - 1] : &blank;
}

const struct tl_counter_record *tl_capture_counter(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_counter_record blank = {.category = "", .name = unknown, .description = ""};
    size_t place = PLACE(capture, TL_RECORD_COUNTER, &capture->catalog.counters, id);
    return place ? &capture->catalog.counters.items[place - 1] : &blank;
}

const struct tl_stack_frame_record *tl_capture_stack_frame(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_stack_frame_record blank = {.function = unknown, .file = "", .symbol = ""};
    size_t place = PLACE(capture, TL_RECORD_STACK_FRAME, &capture->catalog.stack_frames, id);
    return place ? &capture->catalog.stack_frames.items[place - 1] : &blank;
}

const struct tl_stack_record *tl_capture_stack(const struct tl_capture *capture, uint32_t id) {
    static const struct tl_stack_record blank = {.flags = TL_STACK_TRUNCATED};
    size_t place = PLACE(capture, TL_RECORD_STACK, &capture->catalog.stacks, id);
    return place ? &capture->catalog.stacks.items[place - 1] : &blank;
}

const char *tl_capture_metadata(const struct tl_capture *capture, const char *key) {
    const char *value = NULL;
    TL_EACH (item, &capture->catalog.metadata)
        if (strcmp(item->key, key) == 0) value = item->value;
    return value;
}
