#include "reader/analysis/waits/manner.h"

#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "reader/analysis/common/system_code.h"

#include <string.h>

enum { MOST_SYSTEM_FRAMES = 64 };

/* What a frame says if its function's name, without template arguments, holds the text. */
struct sign {
    const char *text;
    enum tl_futex_use use;
    /* Other things are built on it, as a future is on a condition variable, so its callers may know better.
     */
    bool is_part;
};

/* The first that matches counts. */
static const struct sign signs[] = {
    /* These run the program's code, which may be inlined into them. Their callers say nothing about it. */
    {"FnOnce", TL_FUTEX_UNKNOWN, false},
    {"call_once::", TL_FUTEX_UNKNOWN, false},
    {"call_once_force::", TL_FUTEX_UNKNOWN, false},
    {"once_proxy", TL_FUTEX_UNKNOWN, false},
    {"_Prepare_execution", TL_FUTEX_UNKNOWN, false},
    {"_M_invoke", TL_FUTEX_UNKNOWN, false},
    {"__invoke", TL_FUTEX_UNKNOWN, false},
    {"__execute", TL_FUTEX_UNKNOWN, false},
    {"_M_run", TL_FUTEX_UNKNOWN, false},
    {"OnceLock::initialize", TL_FUTEX_UNKNOWN, false},

    /* Abseil's mutex also waits for conditions, and the library's other types are built on that. */
    {"Notification::", TL_FUTEX_FUTURE, false},
    {"BlockingCounter::", TL_FUTEX_BARRIER, false},
    {"Mutex::Await", TL_FUTEX_CONDITION, false},
    {"LockWhen", TL_FUTEX_CONDITION, false},
    {"Mutex::Block", TL_FUTEX_UNKNOWN, true},
    {"SynchSem", TL_FUTEX_UNKNOWN, true},
    {"Mutex::Wakeup", TL_FUTEX_UNKNOWN, true},
    {"Mutex::Fer", TL_FUTEX_UNKNOWN, true},
    {"Mutex::Lock", TL_FUTEX_LOCK, true},
    {"Mutex::Unlock", TL_FUTEX_LOCK, true},
    {"MutexLock", TL_FUTEX_LOCK, true},
    {"CondVar::", TL_FUTEX_CONDITION, true},

    {"mutex", TL_FUTEX_LOCK, false},
    {"Mutex", TL_FUTEX_LOCK, false},
    {"mtx_", TL_FUTEX_LOCK, false},
    {"rwlock", TL_FUTEX_LOCK, false},
    {"rw_lock", TL_FUTEX_LOCK, false},
    {"RwLock", TL_FUTEX_LOCK, false},
    {"ReadWriteLock", TL_FUTEX_LOCK, false},
    {"SpinLock", TL_FUTEX_LOCK, false},
    {"__lll_lock_w", TL_FUTEX_LOCK, false},
    {"_once", TL_FUTEX_LOCK, false},
    {"::once::", TL_FUTEX_LOCK, false},
    {"CallOnce", TL_FUTEX_LOCK, false},
    {"__cxa_guard", TL_FUTEX_LOCK, false},
    {"gomp_set_lock", TL_FUTEX_LOCK, false},
    {"GOMP_critical", TL_FUTEX_LOCK, false},

    {"barrier", TL_FUTEX_BARRIER, false},
    {"Barrier", TL_FUTEX_BARRIER, false},
    {"latch::", TL_FUTEX_BARRIER, false},
    {"WaitGroup", TL_FUTEX_BARRIER, false},

    {"sem_wait", TL_FUTEX_SEMAPHORE, false},
    {"sem_timedwait", TL_FUTEX_SEMAPHORE, false},
    {"sem_clockwait", TL_FUTEX_SEMAPHORE, false},
    {"sem_post", TL_FUTEX_SEMAPHORE, false},
    {"semaphore", TL_FUTEX_SEMAPHORE, false},
    {"Semaphore", TL_FUTEX_SEMAPHORE, false},

    {"__atomic_futex_unsigned", TL_FUTEX_FUTURE, false},
    {"__future_base::_State_base", TL_FUTEX_FUTURE, false},
    {"__assoc_s", TL_FUTEX_FUTURE, false},
    {"future::get", TL_FUTEX_FUTURE, false},
    {"future::wait", TL_FUTEX_FUTURE, false},
    {"promise::", TL_FUTEX_FUTURE, false},

    {"::mpmc::", TL_FUTEX_CHANNEL, false},
    {"::mpsc::", TL_FUTEX_CHANNEL, false},
    {"crossbeam_channel::", TL_FUTEX_CHANNEL, false},
    {"g_async_queue", TL_FUTEX_CHANNEL, false},

    {"pthread_join", TL_FUTEX_JOIN, false},
    {"clockjoin", TL_FUTEX_JOIN, false},
    {"timedjoin", TL_FUTEX_JOIN, false},
    {"thrd_join", TL_FUTEX_JOIN, false},
    {"thread::join", TL_FUTEX_JOIN, false},
    {"thread::scoped::", TL_FUTEX_JOIN, true},

    {"pthread_cond_", TL_FUTEX_CONDITION, true},
    {"cnd_", TL_FUTEX_CONDITION, true},
    {"g_cond_", TL_FUTEX_CONDITION, true},
    {"condvar", TL_FUTEX_CONDITION, true},
    {"condition_variable", TL_FUTEX_CONDITION, true},
    {"QWaitCondition", TL_FUTEX_CONDITION, true},
    /* C++'s wait for an atomic to change. */
    {"atomic_wait", TL_FUTEX_CONDITION, true},
    {"atomic_notify", TL_FUTEX_CONDITION, true},
    {"::notify_", TL_FUTEX_CONDITION, true},
    {"__platform_wait", TL_FUTEX_CONDITION, true},
    {"__platform_notify", TL_FUTEX_CONDITION, true},
};

static bool is_lock_library(const struct tl_stack_frame_record *frame) {
    static const char *const prefixes[] = {
        "parking_lot",
        "lock_api::",
        "crossbeam_channel::",
        "crossbeam_utils::",
        "absl::",
        "AbslInternal",
        "g_mutex_",
        "g_rec_mutex_",
        "g_rw_lock_",
        "g_cond_",
        "g_once_",
        "gomp_",
        "g_async_queue_",
        "GOMP_",
        "QBasicMutex::",
        "QMutex",
        "QSemaphore",
        "QReadWriteLock::",
        "QWaitCondition",
        "folly::SharedMutex",
        "boost::mutex",
        "boost::shared_mutex",
        "boost::condition_variable",
        "boost::unique_lock",
        "folly::detail::futex",
    };
    const char *name = frame->function + (*frame->function == '<');
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_starts_with(name, prefixes[i])) return true;
    return false;
}

static bool is_library_code(const struct tl_capture *capture, const struct tl_stack_frame_record *frame) {
    return tl_is_system_code(capture, frame) || is_lock_library(frame);
}

static const struct sign *sign_of(const struct tl_stack_frame_record *frame) {
    char *name = tl_plain_name(frame->function);
    size_t i = 0;
    while (i < TL_COUNT(signs) && !strstr(name, signs[i].text)) i++;
    tl_free(name);
    return i < TL_COUNT(signs) ? &signs[i] : NULL;
}

/* A stripped glibc does not name the functions with which pthread_cond_wait releases and retakes its mutex.
 * They are linked after it, and those with which it sleeps are linked before it. */
static bool is_mutex_of_condition(const struct tl_stack_frame_record *callee,
                                  const struct tl_stack_frame_record *frame) {
    return callee && callee->module == frame->module && tl_is_address_name(callee->function) &&
           strstr(frame->function, "pthread_cond_") && tl_ends_with(frame->function, "wait") &&
           callee->address > frame->address;
}

enum tl_futex_use tl_futex_use_of(const struct tl_capture *capture, uint32_t stack) {
    enum tl_futex_use use = TL_FUTEX_UNKNOWN;
    const struct tl_stack_frame_record *callee = NULL;
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    for (size_t depth = 0; link->id && depth < MOST_SYSTEM_FRAMES; depth++) {
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(capture, link->stack_frame);
        link = tl_capture_stack(capture, link->caller);
        if (frame->flags & TL_STACK_FRAME_KERNEL) continue;
        if (!is_library_code(capture, frame)) break;
        if (is_mutex_of_condition(callee, frame)) return TL_FUTEX_LOCK;
        callee = frame;
        const struct sign *sign = sign_of(frame);
        if (sign && !sign->is_part) return sign->use ? sign->use : use;
        if (sign && !use) use = sign->use;
    }
    return use;
}

enum tl_futex_use tl_known_futex_use(struct tl_futex_uses *uses, uint32_t stack) {
    uint64_t known = tl_map_get(&uses->by_stack, stack);
    if (!known) tl_map_set(&uses->by_stack, stack, known = tl_futex_use_of(uses->capture, stack) + 1U);
    return (enum tl_futex_use)(known - 1);
}

void tl_futex_uses_release(struct tl_futex_uses *uses) {
    tl_map_release(&uses->by_stack);
}

bool tl_known_wait_for_lock(struct tl_futex_uses *uses, const struct tl_wait_event *wait) {
    return wait->kind == TL_WAIT_FILE_LOCK ||
           (wait->kind == TL_WAIT_FUTEX && tl_known_futex_use(uses, wait->stack) == TL_FUTEX_LOCK);
}

bool tl_waits_for_lock(const struct tl_capture *capture, const struct tl_wait_event *wait) {
    struct tl_futex_uses uses = {.capture = capture};
    bool is_lock = tl_known_wait_for_lock(&uses, wait);
    tl_futex_uses_release(&uses);
    return is_lock;
}

const char *tl_manner_name(enum tl_wait_kind kind, enum tl_futex_use use) {
    static const char *const uses[] = {
        [TL_FUTEX_UNKNOWN] = "futex",       [TL_FUTEX_LOCK] = "lock",
        [TL_FUTEX_CONDITION] = "condition", [TL_FUTEX_SEMAPHORE] = "semaphore",
        [TL_FUTEX_BARRIER] = "barrier",     [TL_FUTEX_FUTURE] = "future",
        [TL_FUTEX_CHANNEL] = "channel",     [TL_FUTEX_JOIN] = "exit",
    };
    static const char *const kinds[TL_WAIT_KINDS] = {
        [TL_WAIT_OTHER] = "other",   [TL_WAIT_PIPE] = "pipe",           [TL_WAIT_EVENTFD] = "eventfd",
        [TL_WAIT_SOCKET] = "socket", [TL_WAIT_POLL] = "poll",           [TL_WAIT_SIGNAL] = "signal",
        [TL_WAIT_EXIT] = "exit",     [TL_WAIT_FILE_LOCK] = "file_lock", [TL_WAIT_SLEEP] = "sleep",
        [TL_WAIT_FILE] = "file",     [TL_WAIT_SYNC] = "sync",           [TL_WAIT_IPC] = "ipc",
    };
    if (kind == TL_WAIT_FUTEX) return uses[use];
    return kinds[(size_t)kind < TL_WAIT_KINDS ? kind : TL_WAIT_OTHER];
}

const char *tl_wait_manner(const struct tl_capture *capture, enum tl_wait_kind kind, uint32_t stack) {
    return tl_manner_name(kind, kind == TL_WAIT_FUTEX ? tl_futex_use_of(capture, stack) : TL_FUTEX_UNKNOWN);
}

uint32_t tl_stack_outside_libraries(const struct tl_capture *capture, uint32_t stack) {
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    for (size_t depth = 0; link->id && depth < MOST_SYSTEM_FRAMES; depth++) {
        if (!is_library_code(capture, tl_capture_stack_frame(capture, link->stack_frame))) return link->id;
        link = tl_capture_stack(capture, link->caller);
    }
    return 0;
}

uint32_t tl_stack_at_library_call(const struct tl_capture *capture, uint32_t stack) {
    uint32_t own = tl_stack_outside_libraries(capture, stack);
    while (own && stack != own && tl_capture_stack(capture, stack)->caller != own)
        stack = tl_capture_stack(capture, stack)->caller;
    return stack;
}
