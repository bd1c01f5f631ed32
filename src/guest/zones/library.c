#include "guest/zones/library.h"

#include "core/base/mapping.h"
#include "core/ring/pieces.h"
#include "guest/zones/copy.h"
#include "guest/zones/store.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { LOCK_WAIT_MS = 1, CHOOSE_EARLY = 101 };
enum { UNLOCKED, LOCKED, CONTENDED };

TL_DEFINE_EXPORTS();

/* Until the library has started, every event calls it. */
static uint32_t unstarted = 1;
const volatile uint32_t *tickline_active_ = &unstarted;
static uint32_t unstarted_mask;
const volatile uint32_t *tickline_runtime_mask_ = &unstarted_mask;
struct tl_library *tl_started_library, *tl_quick_library;
struct tl_ring_state *tl_ring_state;

static struct tl_port port_of(const struct tl_ring_thread *thread, const _Atomic uint64_t *epoch) {
    return (struct tl_port){(const char *)thread - (const char *)__builtin_thread_pointer(), epoch};
}

struct tl_port tl_own_port(const struct tl_library *library) {
    return port_of(&tl_guest_thread(library)->recorder, &library->ring.process.epoch);
}

static struct tl_port memory_port(const struct tl_library *library) {
    return port_of(&tl_guest_thread(library)->memory, &library->forgotten.epoch);
}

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
    tl_wipe_on_fork(&library->forgotten, sizeof library->forgotten);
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
    library->memory = memory_port(library);
    if (gettid() == getpid()) library->main_thread = tl_guest_thread(library);
    if (!library->agent) attach();
    const struct tl_arena_view *view = tl_recorder_calls(library)->arena();
    library->clock = view ? view->clock : tl_clock_choose();
    library->start = tl_clock_calibrate(library->clock);
    library->attach_control.clock = library->clock;
    library->has_stranger = search->has_stranger;
    library->attach_control.active = view ? TL_TO_RECORDER : 0;
    tl_subscribe_capture(library);
    if (library->has_stranger) tl_report_fault(library, TL_FAULT_OTHER_VERSION);
    if (!library->threads.offset) tl_copy_bequeath(library);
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
    struct tl_library *library = search.library ? search.library : tl_copy_inherit();
    if (!library) library = make_library(&search);
    if (library) adopt(library);
    unstarted = 0;
    errno = saved_errno;
}

struct tl_library *tl_library_slowly(void) {
    if (!tl_started_library && unstarted) start();
    return tl_started_library && tl_threads_admit(tl_started_library) ? tl_started_library : NULL;
}

uint64_t tl_library_lock(struct tl_library *library) {
    uint64_t signals = tl_signals_block_unless(tl_library_forbids(library, TL_CALLS_MASK));
    _Atomic uint32_t *lock = &library->forgotten.lock;
    if (atomic_compare_exchange_strong(lock, &(uint32_t){UNLOCKED}, LOCKED)) return signals;
    /* The wait is timed, as the holder may be forbidden to wake it. */
    while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
        if (!tl_library_forbids(library, TL_CALLS_FUTEX)) tl_futex_wait(lock, CONTENDED, LOCK_WAIT_MS);
    return signals;
}

void tl_library_unlock(struct tl_library *library, uint64_t signals) {
    _Atomic uint32_t *lock = &library->forgotten.lock;
    if (atomic_exchange(lock, UNLOCKED) == CONTENDED && !tl_library_forbids(library, TL_CALLS_FUTEX))
        tl_futex_wake(lock);
    tl_signals_restore(signals);
}

void *tl_library_map(const struct tl_library *library, size_t size) {
    void *pages = tl_library_forbids(library, TL_CALLS_MAP) ? NULL : tl_pages_map_plainly(size);
    if (pages && !tl_library_forbids(library, TL_CALLS_OTHER)) tl_pages_unlock(pages, size);
    return pages;
}

void *tl_take_room(struct tl_library *library, size_t size) {
    size = TL_ROUND_UP(size, sizeof(void *));
    if (size > library->room_left) {
        char *more = tl_library_map(library, TL_ROOM_STEP);
        if (!more) return NULL;
        library->room = more;
        library->room_left = TL_ROOM_STEP;
    }
    library->room_left -= size;
    library->room += size;
    return library->room - size;
}

static void send_to_recorder(const struct tl_library *library, struct tl_raw_event *event) {
    struct tl_port port = library->agent ? library->agent_port : tl_own_port(library);
    if (tl_port_try(&port, event)) return;
    if (library->visits)
        tl_write_attached(event);
    else
        tl_recorder_calls(library)->write_event(event);
}

__attribute__((noinline)) void tl_send(const struct tl_library *library, unsigned route,
                                       struct tl_raw_event *event) {
    if (route & TL_TO_RECORDER) send_to_recorder(library, event);
    if (!(route & TL_TO_MEMORY)) return;
    struct tl_port port = memory_port(library);
    if (!tl_port_try(&port, event)) tl_store_write(event);
}

void tl_report_fault(const struct tl_library *library, enum tl_fault fault) {
    tl_send(library, library->attach_control.active,
            &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_FAULT, fault)});
}

const char *tickline_version(void) {
    return TL_VERSION;
}
