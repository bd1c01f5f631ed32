#include "guest/zones/start.h"

#include "core/base/mapping.h"
#include "core/ring/pieces.h"
#include "guest/zones/copy.h"
#include "guest/zones/send.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHOOSE_EARLY = 101 };

TL_DEFINE_EXPORTS();

/* Until the library has started, every event calls it. */
static uint32_t unstarted = 1;
const volatile uint32_t *tickline_active_ = &unstarted;
static uint32_t unstarted_mask;
const volatile uint32_t *tickline_runtime_mask_ = &unstarted_mask;

/* With no agent, the library is the one that writes to the rings. */
static void attach(void) {
    const char *arena = secure_getenv(TL_ARENA_VARIABLE);
    static const char complaint[] = "tickline: this program's libtickline is not the recorder's version\n";
    if (arena && tl_ring_attach_named(arena) == -EPROTO)
        TL_SYSCALL(write, STDERR_FILENO, (long)complaint, sizeof complaint - 1);
}

static struct tl_library *map_library(void) {
    struct tl_library *library = tl_pages_map_plainly(sizeof *library);
    if (!library) return NULL;
    tl_pages_unlock(library, sizeof *library);
    tl_wipe_on_fork(&library->wiped_on_fork, sizeof library->wiped_on_fork);
    tl_ring_state = &library->ring;
    library->room = library->first_room;
    library->room_left = sizeof library->first_room;
    if (tl_threads_start(&library->threads) && tl_threads_admit(library)) return library;
    tl_pages_unmap(library, sizeof *library);
    return NULL;
}

static struct tl_library *make_library(const struct tl_found_exports *search) {
    struct tl_library *library = map_library();
    if (!library) return NULL;
    library->agent = search->recorder;
    library->agent_port = search->port;
    library->recorder = library->agent ? library->agent_port : tl_own_port(library);
    library->memory = tl_memory_port(library);
    if (gettid() == getpid()) library->main_thread = tl_guest_thread(library);
    if (!library->agent) attach();
    const struct tl_arena_view *view = tl_recorder_calls(library)->arena();
    library->clock = view ? view->clock : tl_clock_choose();
    library->start = tl_clock_calibrate(library->clock);
    library->attach_control.clock = library->clock;
    library->has_other_version = search->has_other_version;
    library->attach_control.active = view ? TL_TO_RECORDER : 0;
    tl_subscribe_capture(library);
    if (library->has_other_version) tl_report_fault(library, TL_FAULT_OTHER_VERSION);
    if (!library->threads.offset) tl_copy_publish_library(library);
    return library;
}

/* Only a recorder that has launched the program has adapters in it, so the arena stays. */
static struct tl_runtime_table *find_runtime_table(void) {
    const struct tl_library *library = tl_library();
    const struct tl_arena_view *view = library ? tl_recorder_calls(library)->arena() : NULL;
    return view ? tl_arena_piece(view, TL_PIECE_RUNTIME_TABLE) : NULL;
}

static void adopt(struct tl_library *library) {
    tl_ring_state = &library->ring;
    /* Other threads reach its fields only through these pointers, which orders their reads. */
    atomic_thread_fence(memory_order_release);
    tl_guest_exports.library = tl_started_library = library;
    if (library->threads.offset) tl_quick_library = library;
    tl_guest_exports.attach_control = &library->attach_control;
    tl_guest_exports.runtime_table = find_runtime_table;
    tickline_active_ = (const volatile uint32_t *)&library->attach_control.active;
    tickline_runtime_mask_ = (const volatile uint32_t *)&library->subscribers.mask;
}

/* Constructors run one at a time. Only an event in one that runs before ours comes here too. */
__attribute__((constructor(CHOOSE_EARLY))) static void start(void) {
    static atomic_flag starting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&starting)) return;
    int saved_errno = errno;
    struct tl_found_exports search = tl_find_exports();
    struct tl_library *library = search.library ? search.library : tl_copy_find_library();
    if (!library) library = make_library(&search);
    if (library) adopt(library);
    unstarted = 0;
    errno = saved_errno;
}

struct tl_library *tl_library_slowly(void) {
    if (!tl_started_library && unstarted) start();
    return tl_started_library && tl_threads_admit(tl_started_library) ? tl_started_library : NULL;
}
