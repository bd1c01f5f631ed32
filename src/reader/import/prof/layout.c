#include "reader/import/prof/layout.h"

#include "core/base/text.h"
#include "core/format/tick/chunk.h"

enum { PAGE_RECORDS = 1 << 16 };

static void find_switches(struct tl_prof_source *source, struct tl_prof_layout *layout,
                          struct tl_prof_list *list) {
    uint64_t count = tl_prof_read_uint(source, sizeof(uint32_t));
    for (list->offset = source->offset; list->count < count; list->count++) {
        struct tl_prof_switch wait;
        if (tl_prof_read_switch(source, &wait)) layout->earliest = TL_MIN(layout->earliest, wait.begin);
        if (source->state) break;
    }
    layout->records += list->count;
}

static void find_pages(struct tl_prof_source *source, struct tl_prof_layout *layout,
                       struct tl_prof_thread *thread) {
    uint64_t count = tl_prof_read_uint(source, sizeof(uint32_t));
    uint64_t latest_end = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (i % PAGE_RECORDS == 0)
            TL_PUSH(&thread->pages, (struct tl_prof_page){{source->offset, 0}, latest_end});
        struct tl_prof_record record;
        if (tl_prof_read_record(source, &record)) {
            layout->earliest = TL_MIN(layout->earliest, record.begin);
            if (source->descriptors.items[record.descriptor].type == TL_PROF_BLOCK)
                latest_end = tl_prof_latest_end(&source->header, latest_end, record.end);
        }
        if (source->state) break;
        TL_LAST(&thread->pages).records.count++;
        layout->records++;
    }
}

static void find_thread(struct tl_prof_source *source, struct tl_prof_layout *layout) {
    struct tl_prof_thread thread = {.tid =
                                        tl_prof_read_uint(source, tl_prof_tid_size(source->header.version))};
    struct tl_cursor name = tl_prof_read_sized(source);
    if (name.failed) return;
    thread.name = tl_strdup(tl_take_c_string(&name));
    find_switches(source, layout, &thread.switches);
    find_pages(source, layout, &thread);
    thread.is_whole = !source->state;
    TL_PUSH(&layout->threads, thread);
}

static void find_bookmarks(struct tl_prof_source *source, struct tl_prof_layout *layout) {
    struct tl_prof_list *list = &layout->bookmarks;
    for (list->offset = source->offset; list->count < source->header.bookmarks; list->count++) {
        struct tl_prof_bookmark bookmark;
        if (tl_prof_read_bookmark(source, &bookmark))
            layout->start_ns = TL_MIN(layout->start_ns, bookmark.ns);
        if (source->state) break;
    }
    if (source->header.bookmarks) tl_prof_read_signature(source);
}

static bool has_ending(const struct tl_prof_header *header) {
    return header->version >= TL_PROF_VERSION(2, 1, 0);
}

static bool has_another_thread(struct tl_prof_source *source, size_t found) {
    if (source->state || found == TL_MAX_ID - 1) return false;
    return has_ending(&source->header) ? found < source->header.threads : tl_prof_peek(source, 1).left > 0;
}

void tl_prof_find_layout(struct tl_prof_source *source, struct tl_prof_layout *layout) {
    const struct tl_prof_header *header = &source->header;
    /* The begin is 0 if the capture was started over the network. */
    *layout = (struct tl_prof_layout){.earliest = header->begin ? header->begin : header->end,
                                      .start_ns = UINT64_MAX};
    while (has_another_thread(source, layout->threads.count)) find_thread(source, layout);
    if (has_ending(header)) {
        tl_prof_read_signature(source);
        find_bookmarks(source, layout);
    }
    layout->start_ns = TL_MIN(layout->start_ns, tl_prof_ns(header, layout->earliest));
    bool lacks_threads = !source->state && !has_ending(header) && layout->records < header->records;
    layout->cut_off = source->state == TL_PROF_CUT_OFF || lacks_threads;
    layout->damaged_parts = source->damaged_parts;
    source->state = TL_PROF_READING;
}

void tl_prof_layout_release(struct tl_prof_layout *layout) {
    TL_EACH (thread, &layout->threads) {
        tl_free(thread->name);
        TL_RELEASE(&thread->pages);
    }
    TL_RELEASE(&layout->threads);
}
