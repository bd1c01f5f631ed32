/* The signal is the one that glibc keeps for setuid in threaded programs. Through glibc a program can neither
 * block, catch nor wait for it, and keeps SIGPROF and the rest to itself. A thread's CPU timer fires on that
 * thread's way back to user mode, so it interrupts no system call. */
#include "guest/agent/samples/timers.h"

#include "core/base/clock.h"
#include "core/base/syscall.h"
#include "core/ring/writer.h"
#include "core/unwind/native.h"
#include "guest/agent/process/tables.h"
#include "guest/agent/samples/timer_sample.h"
#include "guest/patch/bare.h"

#include <sys/mman.h>

enum {
    TIMER_SIGNAL = 33,
    HAS_RESTORER = 0x04000000,
    GUARD_SIZE = TL_MAX_PAGE_SIZE,
    SIGNAL_STACK_SIZE = 256 << 10, /* the program's own SA_ONSTACK handlers may come to run on it */
    TWO_SIGNAL_FRAMES = 2 * TL_SIGNAL_FRAME_SIZE,
    MOST_TIMERS = 16384,
};

extern int glibc_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                        void *module) __asm__("__register_atfork")
    __attribute__((weak, visibility("default")));

typedef void handler_function(int signal, siginfo_t *info, void *context);

struct kernel_sigaction {
    handler_function *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct tl_timer_samples *samples;
static handler_function *_Atomic glibc_handler;
static atomic_bool given_up;

/* The kernel zeroes it in a forked child, which inherits no timer. Each is one more than a timer's id. */
static struct { alignas(TL_MAX_PAGE_SIZE) _Atomic int ids[MOST_TIMERS]; } timers;

static uint8_t *_Atomic *signal_stacks; /* MOST_TIMERS of them, with gaps */

static __thread struct {
    _Atomic int *timer;
    uint8_t *signal_stack;
    bool has_sample;
} thread __attribute__((tls_model("initial-exec")));

/* Debuggers know a signal frame by these very instructions. */
void tl_return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n.p2align 2\ntl_return_from_signal: " TL_RETURN_FROM_SIGNAL "\n.popsection");

static void delete_timer(_Atomic int *timer) {
    int id = timer && atomic_load(timer) ? atomic_exchange(timer, 0) : 0;
    if (id) TL_SYSCALL(timer_delete, id - 1);
}

static void delete_own_timer(void) {
    delete_timer(thread.timer);
    thread.timer = NULL;
}

static void handle(int signal, siginfo_t *info, void *context) {
    handler_function *other = glibc_handler;
    const struct tl_arena_view *view = tl_ring_arena();
    if (info->si_code != SI_TIMER) {
        if (other) other(signal, info, context);
    } else if (!view) {
        delete_own_timer();
    } else if (!given_up) {
        tl_timer_sample_take(view, context, thread.has_sample ? 1 + (uint64_t)info->si_overrun : 0);
        thread.has_sample = true;
    }
}

/* glibc sets its own handler at the first pthread_create. That one ignores timers. */
static bool take_signal(void) {
    struct kernel_sigaction before = {0};
    if (TL_SYSCALL(rt_sigaction, TIMER_SIGNAL, 0, (long)&before, sizeof before.mask)) return false;
    if (before.handler == handle) return true;
    if (before.flags & SA_SIGINFO && (uintptr_t)before.handler > (uintptr_t)SIG_IGN)
        glibc_handler = before.handler;
    struct kernel_sigaction ours = {handle, SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                                    tl_return_from_signal, UINT64_MAX};
    return !TL_SYSCALL(rt_sigaction, TIMER_SIGNAL, (long)&ours, 0, sizeof ours.mask);
}

static void relist_stack(uint8_t *before, uint8_t *after) {
    for (size_t i = 0; i < MOST_TIMERS; i++)
        if (signal_stacks[i] == before &&
            atomic_compare_exchange_strong(&signal_stacks[i], &(uint8_t *){before}, after))
            return;
}

void tl_timers_each_stack(void (*visit)(void *context, void *start, size_t size), void *context) {
    for (size_t i = 0; signal_stacks && i < MOST_TIMERS; i++) {
        uint8_t *stack = signal_stacks[i];
        if (stack) visit(context, stack, GUARD_SIZE + SIGNAL_STACK_SIZE);
    }
}

/* A signal frame takes kilobytes, which a coroutine's stack may not have. */
static bool provide_signal_stack(void) {
    stack_t stack = {0};
    if (TL_SYSCALL(sigaltstack, 0, (long)&stack)) return false;
    if (!(stack.ss_flags & SS_DISABLE) || thread.signal_stack) return true;
    thread.signal_stack = tl_pages_map(GUARD_SIZE + SIGNAL_STACK_SIZE);
    if (!thread.signal_stack) return false;
    relist_stack(NULL, thread.signal_stack);
    TL_SYSCALL(mprotect, (long)thread.signal_stack, GUARD_SIZE, PROT_NONE);
    stack = (stack_t){.ss_sp = thread.signal_stack + GUARD_SIZE, .ss_size = SIGNAL_STACK_SIZE};
    return !TL_SYSCALL(sigaltstack, (long)&stack, 0);
}

static void take_back_signal_stack(void) {
    stack_t stack = {0};
    if (!thread.signal_stack || TL_SYSCALL(sigaltstack, 0, (long)&stack)) return;
    if (stack.ss_sp == thread.signal_stack + GUARD_SIZE &&
        TL_SYSCALL(sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE}, 0))
        return;
    relist_stack(thread.signal_stack, NULL);
    tl_pages_unmap(thread.signal_stack, GUARD_SIZE + SIGNAL_STACK_SIZE);
    thread.signal_stack = NULL;
}

static _Atomic int *list_timer(int id) {
    for (_Atomic int *timer = timers.ids; timer < timers.ids + MOST_TIMERS; timer++)
        if (!atomic_load(timer) && atomic_compare_exchange_strong(timer, &(int){0}, id + 1)) return timer;
    return NULL;
}

static bool start_timer(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)TL_SYSCALL(gettid, 0);
    int id = 0;
    if (TL_SYSCALL(timer_create, CLOCK_THREAD_CPUTIME_ID, (long)&event, (long)&id)) return false;
    thread.timer = list_timer(id);
    if (!thread.timer) {
        TL_SYSCALL(timer_delete, id);
        return false;
    }
    struct timespec period = {(time_t)(samples->period_ns / TL_NS_PER_S),
                              (long)(samples->period_ns % TL_NS_PER_S)};
    /* The first tick that meets the thread samples it, so that even the briefest has its fair chance. */
    thread.has_sample = false;
    return !given_up && !TL_SYSCALL(timer_settime, id, 0, (long)&(struct itimerspec){period, {0, 1}}, 0);
}

void tl_timers_begin_thread(void) {
    if (!samples || thread.timer || !tl_ring_arena()) return;
    if (given_up || !take_signal() || !provide_signal_stack() || !start_timer())
        atomic_fetch_add(&samples->threads_untimed, 1);
}

void tl_timers_end_thread(void) {
    if (!samples || given_up) return;
    /* In exit the main thread still has the program's destructors to run. */
    if (TL_SYSCALL(gettid, 0) == TL_SYSCALL(getpid, 0)) return;
    delete_own_timer();
    take_back_signal_stack();
}

static void begin_process(void) {
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view) return;
    tl_timer_sample_new_image(atomic_fetch_add(&view->arena->images, 1) + 1);
    thread.timer = NULL;
    tl_timers_begin_thread();
}

void tl_timers_start(const struct tl_arena_view *view) {
    if (!view->arena->timers.period_ns) return;
    signal_stacks = tl_table_map(MOST_TIMERS * sizeof *signal_stacks);
    if (!signal_stacks) return;
    samples = &view->arena->timers;
    tl_wipe_on_fork(&timers, sizeof timers);
    if (glibc_atfork) glibc_atfork(NULL, NULL, begin_process, NULL);
    begin_process();
}

void tl_timers_note_code(void) {
    tl_timer_sample_new_code();
}

static void give_up(void) {
    if (!samples || atomic_exchange(&given_up, true)) return;
    atomic_fetch_add(&samples->threads_untimed, 1);
    for (size_t i = 0; i < MOST_TIMERS; i++) delete_timer(&timers.ids[i]);
}

void tl_timers_note_seccomp(void) {
    give_up();
}

void tl_timers_note_raw_sigaction(int signal, const void *action) {
    if (signal == TIMER_SIGNAL && action) give_up();
}

/* Our signal may come while one of the program's handlers is on its signal stack, so that must hold two
 * signal frames. */
void tl_timers_note_signal_stack(const stack_t *stack) {
    stack_t wanted = {0};
    if (!thread.timer || given_up || !stack) return;
    if (tl_copy_own_memory(&wanted, (uintptr_t)stack, sizeof wanted) != sizeof wanted) return;
    if (wanted.ss_flags & SS_DISABLE || wanted.ss_size >= TWO_SIGNAL_FRAMES) return;
    delete_own_timer();
    atomic_fetch_add(&samples->threads_untimed, 1);
}
