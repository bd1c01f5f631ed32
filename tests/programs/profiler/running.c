// Hooks come and go while other threads run, sleep and take signals.
#include "scene.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

extern const char __executable_start[], etext[];
static atomic_bool stop;
static atomic_int ready;
static int channel[2];

// clang-format off
KEPT long tiny(long x) { return x + 1; }
KEPT long framed(long x) { SPEND(1); return tiny(x) + tiny(x) - x - 1; }
KEPT void on_signal(int number) { EQUAL(framed(number), number + 1); }
// clang-format on

INSPECTOR(number) {
    snprintf(out, size, "%ld", (long)tickline_invocation_argument(call, 0));
}

static void work(void) {
    free(malloc(1));
    for (long i = 0; !stop; i++) EQUAL(framed(i), i + 1);
}

static void hook_and_unhook(void *function, long count) {
    for (long i = 0; i < count; i++) {
        if (i % 2)
            INSPECT(function, number, NULL);
        else
            HOOK(function);
        EQUAL(framed(i), i + 1);
        tickline_profiler_free(profiler);
        profiler = tickline_profiler_new();
    }
}

// Prints the milliseconds that a round took, and how many pages the process grew by.
static void churn(void *function, bool code_is_restored) {
    size_t size = (size_t)(etext - __executable_start);
    const void *code = memcpy(malloc(size), __executable_start, size);
    pthread_t threads[4];
    struct timespec from, to;
    for (int i = 0; i < 4; i++) threads[i] = start(call_it, work);
    HOOK(function);
    while (framed(0) && tickline_profiler_thread_count(profiler) < 5) usleep(1000);
    EQUAL(tickline_profiler_remove(profiler, function), 0);
    hook_and_unhook(function, 2);
    long before = mapped_pages();
    clock_gettime(CLOCK_MONOTONIC, &from);
    hook_and_unhook(function, rounds);
    clock_gettime(CLOCK_MONOTONIC, &to);
    long growth = mapped_pages() - before;
    stop = true;
    for (int i = 0; i < 4; i++) join(threads[i]);
    printf("%f %ld\n", ((to.tv_sec - from.tv_sec) * 1e3 + (to.tv_nsec - from.tv_nsec) / 1e6) / rounds,
           growth);
    EQUAL(growth, 0);
    if (code_is_restored) EQUAL(memcmp(code, __executable_start, size), 0);
}

SCENE(busy_threads) {
    churn(framed, true);
}

SCENE(threads_in_handlers) {
    signal(SIGALRM, on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    churn(framed, true);
}

// Jumps that were put in padding stay there.
SCENE(without_stopping) {
    churn(tiny, false);
    // No jump fits in the first instruction of this one.
    stop = false;
    pthread_t thread = start(call_it, work);
    EQUAL(tickline_profiler_instrument(profiler, framed, meter), -ENOTSUP);
    CHECK(strstr(tickline_profiler_refusal(profiler), "threads"));
    stop = true;
    join(thread);
}

SCENE(ptrace_refused) {
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}));
    without_stopping();
}

// A jump at its entry would cover the load.
long load(const long *from);
#ifdef __aarch64__
__asm__(".text\n.p2align 4\n.type load, @function\nload: nop\nldr x0, [x0]\nret\n.size load, . - load");
#else
__asm__(".text\n.p2align 4\n.type load, @function\nload: push %rbx\nmov (%rdi), %rax\n.fill 8, 1, 0xf8\n"
        "pop %rbx\nret\n.size load, . - load\n.p2align 4");
#endif
static long *page;

static void wait_in_handler(int number) {
    ready++;
    while (!stop) usleep(1000);
    mprotect(page, 1, PROT_READ);
}

static void fault(void) {
    EQUAL(load(page), 0);
}

SCENE(handler_returns_into_the_entry) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, wait_in_handler);
    pthread_t thread = start(call_it, fault);
    while (!ready) usleep(1000);
#ifdef __aarch64__
    HOOK(load); // no jump covers two instructions
    EQUAL(tickline_profiler_remove(profiler, load), 0);
#else
    EQUAL(tickline_profiler_instrument(profiler, load, meter), -ENOTSUP);
#endif
    stop = true;
    join(thread);
    HOOK(load);
    fault();
    EQUAL(CALLS(0, load), 1);
}

KEPT void sleep_in(long way) {
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, channel[0], &event);
    ready++;
    if (way == 0) EQUAL(epoll_wait(epoll, &event, 1, -1), 1);
    if (way == 1) EQUAL(poll(&(struct pollfd){channel[0], POLLIN, 0}, 1, 60000), 1);
    if (way == 2) EQUAL(read(channel[0], &event, 1), 1);
    if (way == 3) EQUAL(syscall(SYS_read, channel[0], &event, 1), 1);
    if (way == 4) EQUAL(nanosleep(&(struct timespec){0, 300000000}, NULL), 0);
}

static void *sleeper(void *way) {
    sleep_in((long)way);
    return NULL;
}

SCENE(sleeping_threads) {
    void *functions[] = {sleep_in, epoll_wait, poll, read, syscall, nanosleep, clock_nanosleep};
    pthread_t threads[10];
    EQUAL(pipe(channel), 0);
    for (int round = 0; round < 2; round++) {
        for (long way = 0; way < 5; way++) threads[round * 5 + way] = start(sleeper, (void *)way);
        while (ready < 5 * (round + 1)) usleep(1000);
        usleep(10000);
        for (int i = 0; round && i < 7; i++) EQUAL(tickline_profiler_remove(profiler, functions[i]), 0);
        for (int i = 0; i < 7; i++) HOOK(functions[i]);
    }
    EQUAL(write(channel[1], "enough", 6), 6);
    for (int i = 0; i < 10; i++) join(threads[i]);
}
