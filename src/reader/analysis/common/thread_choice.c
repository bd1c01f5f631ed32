#include "reader/analysis/common/thread_choice.h"

#include "code/symbols/nearest.h"
#include "core/base/search.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_named(const struct tl_thread_record *thread, const char *name) {
    char tid[16];
    snprintf(tid, sizeof tid, "%u", thread->tid);
    return strcmp(thread->name, name) == 0 || strcmp(tid, name) == 0 || !fnmatch(name, thread->name, 0);
}

static int reject(const struct tl_catalog *catalog, const char *name, struct tl_error *error) {
    struct tl_nearest nearest = {.wanted = name};
    TL_EACH (thread, &catalog->threads) tl_nearest_offer(&nearest, thread->name);
    char *hint = tl_nearest_finish(&nearest);
    tl_describe(error, "the capture has no thread named '%s'%s", name,
                *hint ? hint : "; 'tickline report --by-thread' lists them");
    tl_free(hint);
    return -ENOENT;
}

int tl_choose_threads(const struct tl_capture *capture, const char *name, tl_chosen_threads *chosen,
                      struct tl_error *error) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    size_t before = chosen->count;
    TL_EACH (thread, &catalog->threads)
        if (is_named(thread, name)) TL_PUSH(chosen, thread->id);
    if (chosen->count == before) return reject(catalog, name, error);

    TL_SORT(chosen, tl_compare_u32);
    size_t count = 0;
    TL_EACH (id, chosen)
        if (!count || chosen->items[count - 1] != *id) chosen->items[count++] = *id;
    chosen->count = count;
    return 0;
}
