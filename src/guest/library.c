#include "guest/library.h"

#include "base/syscall.h"
#include "guest/door.h"
#include "guest/store.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEFAULT_MEMORY_LIMIT = 256 << 20, LOCK_WAIT_MS = 1, CHOOSE_EARLY = 101 };

TL_DEFINE_BEACON();

/* Until the library has started, every event calls it. */
static uint32_t unstarted = 1;
const volatile uint32_t *tickline_active_ = &unstarted;
static uint32_t unstarted_mask;
const volatile uint32_t *tickline_runtime_mask_ = &unstarted_mask;
struct tl_library *tl_started_library;

static __thread struct tl_guest_thread own_thread __attribute__((tls_model("initial-exec"))) = {
    .memory = {.epoch = UINT64_MAX, .rseq_cs = &tl_ring_no_rseq}};

/* With no agent, this copy is the one that writes to the rings. */
static const struct tl_port *attach(void) {
    const char *id = secure_getenv(TL_ARENA_VARIABLE);
    int result = id ? tl_ring_attach((int)strtol(id, NULL, 10)) : -ENOENT;
    static const char complaint[] = "tickline: this program's libtickline is not the recorder's version\n";
    if (result == -EPROTO) TL_SYSCALL(write, STDERR_FILENO, (long)complaint, sizeof complaint - 1);
    return result ? NULL : tl_ring_port();
}

void tl_stay_loaded(void) {
    Dl_info own;
    Dl_info program;
    if (!dladdr(&tl_beacon, &own) || !dladdr((void *)getauxval(AT_PHDR), &program) ||
        own.dli_fbase == program.dli_fbase)
        return;
    /* Naming it would make the linker warn every static program. */
    __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library) open_library(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static struct tl_library *make_library(const struct tl_beacons *search) {
    struct tl_library *library = mmap(NULL, sizeof *library, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (library == MAP_FAILED) return NULL;
    tl_wipe_on_fork(&library->forgotten, sizeof library->forgotten);
    tl_stay_loaded(); /* other copies will use this one's code and thread-local storage */
    library->thread_offset = (char *)&own_thread - (char *)__builtin_thread_pointer();
    library->memory =
        (struct tl_port){library->thread_offset, &library->forgotten.epoch, .write = tl_store_write};
    library->memory_limit = DEFAULT_MEMORY_LIMIT;
    if (gettid() == getpid()) library->main_thread = &own_thread;
    const struct tl_port *recorder = search->recorder ? search->recorder : attach();
    const struct tl_arena_view *view = recorder ? recorder->arena() : NULL;
    library->clock = view ? (enum tl_clock)view->arena->clock : tl_clock_choose();
    library->start = tl_clock_calibrate(library->clock);
    library->door.clock = library->clock;
    library->answer_door = tl_door_answer;
    library->has_stranger = search->has_stranger;
    if (view) library->recorder = *recorder;
    library->door.active = view ? TL_TO_RECORDER : 0;
    tl_subscribe_capture(library);
    if (library->has_stranger) tl_report_fault(library, TL_FAULT_OTHER_VERSION);
    return library;
}

/* Constructors run one at a time. Only an event in one that runs before ours comes here too. */
struct tl_library *tl_library_start(void) {
    static atomic_flag starting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&starting)) return tl_started_library;
    int saved_errno = errno;
    struct tl_beacons search = tl_beacons_find();
    struct tl_library *library = search.library ? search.library : make_library(&search);
    /* Other threads reach its fields only through these pointers, which orders their reads. */
    atomic_thread_fence(memory_order_release);
    tl_beacon.library = tl_started_library = library;
    unstarted = 0;
    if (library) tl_beacon.door = &library->door;
    if (library) tickline_active_ = (const volatile uint32_t *)&library->door.active;
    if (library) tickline_runtime_mask_ = (const volatile uint32_t *)&library->subscribers.mask;
    errno = saved_errno;
    return library;
}

__attribute__((constructor(CHOOSE_EARLY))) static void start(void) {
    tl_library();
}

uint64_t tl_library_lock(struct tl_library *library) {
    uint64_t signals = tl_signals_block();
    while (atomic_exchange(&library->forgotten.lock, 1))
        tl_futex_wait(&library->forgotten.lock, 1, LOCK_WAIT_MS);
    return signals;
}

void tl_library_unlock(struct tl_library *library, uint64_t signals) {
    atomic_store(&library->forgotten.lock, 0);
    tl_signals_restore(signals);
}

__attribute__((noinline)) void tl_send(const struct tl_library *library, unsigned route,
                                       struct tl_raw_event *event) {
    if (route & TL_TO_RECORDER) event->time = tl_port_write(&library->recorder, event);
    if (route & TL_TO_MEMORY) tl_port_write(&library->memory, event);
}

void tl_report_fault(const struct tl_library *library, enum tl_fault fault) {
    tl_send(library, library->door.active, &(struct tl_raw_event){.tag = TL_TAG(TL_RECORD_FAULT, fault)});
}

const char *tickline_version(void) {
    return TL_VERSION;
}
