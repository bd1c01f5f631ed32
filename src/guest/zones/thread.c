#include "guest/zones/thread.h"

#include "core/base/syscall.h"
#include "guest/zones/copy.h"
#include "guest/zones/library.h"

enum { MOST_PROBES = 8 };

/* The key has no destructor, whose code might be unloaded. A new thread takes the state of a dead one. */
struct tl_keyed_thread {
    struct tl_guest_thread state;
    struct tl_keyed_thread *next;
    long pid, tid;
    void *_Atomic binder; /* the thread pointer, while the key is being set */
    uint64_t no_rseq;
};

static uint64_t no_rseq;

/* Not of the initial-exec model: the loader has little room for that, and reloading a plugin can use it up.
 */
static __thread struct tl_guest_thread own_thread = {.recorder = {.epoch = UINT64_MAX, .rseq_cs = &no_rseq},
                                                     .memory = {.epoch = UINT64_MAX, .rseq_cs = &no_rseq}};

/* This is not inline, as asking for the address allocates in a plugin, and the loader ends the program if
 * that fails. */
static __attribute__((noinline)) ptrdiff_t own_offset(void) {
    __asm__ volatile("");
    return (char *)&own_thread - (char *)__builtin_thread_pointer();
}

bool tl_threads_start(struct tl_threads *threads) {
    if (tl_copy_is_permanent()) threads->offset = own_offset();
    return threads->offset || !pthread_key_create(&threads->key, NULL);
}

/* States from before a fork are left alone, since one of them is the forking thread's. */
static struct tl_keyed_thread *find_dead(struct tl_threads *threads, long pid) {
    struct tl_keyed_thread *thread = threads->last_probed;
    for (int probes = 0; threads->first && probes < MOST_PROBES; probes++) {
        threads->last_probed = thread = thread && thread->next ? thread->next : threads->first;
        if (thread->pid == pid && TL_SYSCALL(tgkill, pid, thread->tid, 0) == -ESRCH) return thread;
    }
    return NULL;
}

/* NULL too if setting the key has led back here, through a signal or a malloc with zones. */
static struct tl_keyed_thread *take_state(struct tl_library *library) {
    struct tl_threads *threads = &library->threads;
    for (const struct tl_keyed_thread *thread = threads->first; thread; thread = thread->next)
        if (thread->binder == __builtin_thread_pointer()) return NULL;
    bool has_ids = !tl_library_forbids(library, TL_CALLS_IDS);
    long pid = has_ids ? TL_SYSCALL(getpid, 0) : 0;
    struct tl_keyed_thread *thread =
        tl_library_forbids(library, TL_CALLS_OTHER) ? NULL : find_dead(threads, pid);
    if (!thread) {
        thread = tl_take_room(library, sizeof *thread);
        if (!thread) return NULL;
        thread->next = threads->first;
        threads->first = thread;
    }
    struct tl_ring_thread unready = {.epoch = UINT64_MAX, .rseq_cs = &thread->no_rseq};
    thread->state = (struct tl_guest_thread){.recorder = unready, .memory = unready};
    thread->pid = pid;
    thread->tid = has_ids ? TL_SYSCALL(gettid, 0) : 0;
    thread->binder = __builtin_thread_pointer();
    return thread;
}

bool tl_threads_admit(struct tl_library *library) {
    if (tl_guest_thread(library)) return true;
    uint64_t signals = tl_library_lock(library);
    struct tl_keyed_thread *thread = take_state(library);
    tl_library_unlock(library, signals);
    if (!thread) return false;
    int saved_errno = errno;
    /* After a failure `binder` stays, so that the thread does not take a state for each event. */
    if (!pthread_setspecific(library->threads.key, &thread->state)) thread->binder = NULL;
    errno = saved_errno;
    return !thread->binder;
}

void tl_threads_readmit(const struct tl_threads *threads, struct tl_guest_thread *thread) {
    if (!threads->offset) pthread_setspecific(threads->key, thread);
}
