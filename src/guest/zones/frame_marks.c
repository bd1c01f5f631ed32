/* Frame marks, and the figures that a program can ask for while it runs. */
#include "guest/zones/sites.h"

#include "core/base/syscall.h"

#include <string.h>

struct tl_frame_times *tl_own_frame_times(struct tl_library *library) {
    struct tl_guest_thread *thread = tl_guest_thread(library);
    if (!library->main_thread && TL_SYSCALL(gettid, 0) == TL_SYSCALL(getpid, 0))
        library->main_thread = thread;
    return library->main_thread == thread ? &library->main_frames : &thread->frames;
}

/* One thread writes these, and a reader does not mind a figure that is one frame old. */
#define GET(field) atomic_load_explicit(&times->field, memory_order_relaxed)
#define SET(field, value) atomic_store_explicit(&times->field, value, memory_order_relaxed)

void tickline_add_frame_time(uint64_t ticks) {
    struct tl_library *library = tl_library();
    if (!library) return;
    struct tl_frame_times *times = tl_own_frame_times(library);
    bool restart_mean = GET(restart_mean);
    SET(last, ticks);
    SET(max, GET(restart_max) ? ticks : TL_MAX(GET(max), ticks));
    SET(sum, (restart_mean ? 0 : GET(sum)) + ticks);
    SET(count, (restart_mean ? 0 : GET(count)) + 1);
    SET(restart_max, false);
    SET(restart_mean, false);
}

static uint64_t read_figure(struct tl_frame_times *times, tickline_frame_figure figure) {
    uint64_t count = GET(count);
    switch (figure) {
    case TICKLINE_FRAME_MAX: SET(restart_max, true); return GET(max);
    case TICKLINE_FRAME_MEAN: SET(restart_mean, true); return count ? GET(sum) / count : 0;
    default: return GET(last);
    }
}

uint64_t tickline_frame_time(tickline_frame_figure figure) {
    struct tl_library *library = tl_library();
    return library ? read_figure(tl_own_frame_times(library), figure) : 0;
}

uint64_t tickline_main_frame_time(tickline_frame_figure figure) {
    struct tl_library *library = tl_library();
    return library ? read_figure(&library->main_frames, figure) : 0;
}

void tickline_set_main_thread(void) {
    struct tl_library *library = tl_library();
    if (!library || library->main_thread == tl_guest_thread(library)) return;
    library->main_thread = tl_guest_thread(library);
    memcpy(&library->main_frames, &tl_guest_thread(library)->frames, sizeof library->main_frames);
}

/* No zone suppresses a frame. */
static void send_frame(tickline_site *site, const char *name, uint64_t start, uint64_t end) {
    struct tl_library *library = tl_library();
    const struct tl_own_site *own = tl_routes(library) ? tl_site_find(library, site, name) : NULL;
    if (!own || !((own->parent ? own->parent : own)->status & TICKLINE_ON)) return;
    struct tl_raw_event event = {.tag = TL_TAG(TL_SLOT_FRAME, own->number), .words = {start, end}};
    unsigned route = library->attach_control.active;
    tl_send(library, route & TL_TO_RECORDER, &event);
    if (!end) event.words[0] = library->kept_until;
    tl_send(library, route & TL_TO_MEMORY, &event);
}

void tickline_frame_mark(tickline_site *site, const char *name) {
    send_frame(site, name, 0, 0);
    if (name || !tl_library()) return;
    struct tl_guest_thread *thread = tl_guest_thread(tl_started_library);
    uint64_t now = tickline_now();
    if (thread->last_frame_mark) tickline_add_frame_time(now - thread->last_frame_mark);
    thread->last_frame_mark = now;
}

void tickline_frame_between(tickline_site *site, uint64_t start, uint64_t end) {
    send_frame(site, NULL, start, end);
}
