#include "guest/easy/thread.h"

#include "guest/zones/sites.h"
#include "guest/zones/store.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static pthread_key_t end_key;
static atomic_bool has_end_key;

static void mark_end(void *thread) {
    static tickline_site finished = {"ThreadFinished", "",  0, 0xff212121, TICKLINE_SITE_INSTANT,
                                     TICKLINE_FORCED,  NULL};
    static tickline_site expired = {"ThreadExpired", "",  0, 0xff212121, TICKLINE_SITE_INSTANT,
                                    TICKLINE_FORCED, NULL};
    struct tl_library *library = tl_started_library;
    if (!library->mapped_blocks) return;
    tl_threads_readmit(&library->threads, thread);
    if (tickline_is_keeping()) {
        tickline_instant(&finished, NULL);
    } else if (tl_easy_thread()->kept_from > library->wiped_on_fork.store.cleared_at) {
        const struct tl_own_site *site = tl_site_find(library, &expired, NULL);
        if (site)
            tl_send(library, TL_TO_MEMORY,
                    &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_INSTANT, site->number)});
    }
}

/* The key is made early, because glibc sets one of its first 32 keys without allocating, which a signal
 * handler could not do. */
__attribute__((constructor)) static void make_end_key(void) {
    has_end_key = pthread_key_create(&end_key, mark_end) == 0;
}

/* A plugin with a copy of this code can be unloaded before its threads end. */
__attribute__((destructor)) static void delete_end_key(void) {
    if (atomic_exchange(&has_end_key, false)) pthread_key_delete(end_key);
}

void tl_easy_watch_thread(struct tl_easy_thread *thread) {
    const struct tl_library *library = tl_started_library;
    if (library->attach_control.active & TL_TO_MEMORY) thread->kept_from = library->kept_from;
    if (!thread->is_watched)
        thread->is_watched = has_end_key && pthread_setspecific(end_key, tl_guest_thread(library)) == 0;
}

const char *tickline_easy_name_thread(const char *name) {
    struct tl_easy_thread *thread = tl_easy_thread();
    if (!thread) return "";
    if (thread->name[0] || !name || !*name) return thread->name;
    memcpy(thread->name, name, strnlen(name, sizeof thread->name - 1));
    tickline_thread_name(name);
    tl_easy_watch_thread(thread);
    thread->is_main =
        strcmp(name, "Main") == 0 && !atomic_exchange(&tl_started_library->easy.has_main_thread, true);
    if (thread->is_main) tickline_set_main_thread();
    return thread->name;
}

bool tickline_easy_is_main_thread(void) {
    const struct tl_easy_thread *thread = tl_easy_thread();
    return thread && thread->is_main;
}

uint64_t tickline_easy_main_frame_time(tickline_frame_figure figure) {
    if (tickline_easy_is_main_thread()) return tickline_frame_time(figure);
    return tl_library() && tl_started_library->easy.has_main_thread ? tickline_main_frame_time(figure) : 0;
}
