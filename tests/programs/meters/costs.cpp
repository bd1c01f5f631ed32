// Functions whose allocations and CPU time are known. The argument names a scene.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <malloc.h>
#include <string>
#include <sys/time.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static void *volatile null;
static volatile int after_call;
static std::jmp_buf landing;
static ucontext_t scheduler, coroutine;

static void discard(void *block) {
    __asm__ volatile("" : "+r"(block));
    std::free(block);
}

KEPT static void allocate(int count) {
    while (count--) discard(std::malloc(40));
}

static void spin(long ms) {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    long end = now.tv_sec * 1000000000 + now.tv_nsec + ms * 1000000;
    while (now.tv_sec * 1000000000 + now.tv_nsec < end) {
        for (volatile int i = 0; i < 100000;) i = i + 1;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

extern "C" {
KEPT void f_some(int count) {
    allocate(count);
    after_call = 1;
}

// Several of these go on to call malloc.
KEPT void f_each_kind() {
    void *block = nullptr;
    discard(std::calloc(3, 5));
    discard(std::realloc(std::realloc(null, 10), 1 << 20));
    if (!posix_memalign(&block, 16, 10)) discard(block);
    discard(aligned_alloc(64, 64));
    discard(memalign(8, 64));
}

KEPT void f_recursive(int depth) {
    allocate(1);
    if (depth) f_recursive(depth - 1);
    after_call = 1;
}

KEPT void f_tail_to_hooked() {
    allocate(1);
    f_some(2);
}

KEPT void f_tail_to_other() {
    allocate(5);
}

KEPT void *f_tail_to_malloc() {
    return std::malloc(1);
}

// The exception itself is one allocation.
KEPT void f_throws() {
    allocate(2);
    throw 1;
}

KEPT void f_catches() {
    try {
        f_throws();
    } catch (int) {
        allocate(4);
    }
    after_call = 1;
}

KEPT void f_jumps() {
    allocate(6);
    std::longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

KEPT void f_yields() {
    allocate(2);
    swapcontext(&coroutine, &scheduler);
    allocate(3);
    after_call = 1;
}

KEPT void f_exits() {
    f_some(3);
    _exit(0);
}

KEPT void f_spins(long ms) {
    spin(ms);
}

KEPT void f_sleeps() {
    usleep(50000);
    after_call = 1;
}

KEPT void f_nothing() {
    after_call = 1;
}
}

static void switch_stacks() {
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, f_yields, 0);
    swapcontext(&scheduler, &coroutine);
    allocate(100);
    swapcontext(&scheduler, &coroutine);
}

static void flow() {
    f_each_kind();
    f_recursive(4);
    f_recursive(1);
    f_tail_to_hooked();
    f_tail_to_other();
    discard(f_tail_to_malloc());
    f_catches();
    if (!setjmp(landing)) f_jumps(); // NOLINT(cert-err52-cpp)
    allocate(100);
    switch_stacks();
    f_exits();
}

static void threads() {
    std::thread first([] { f_some(70000); });
    std::thread second([] { f_some(30000); });
    first.join();
    second.join();
}

static void times() {
    f_spins(20);
    f_spins(60);
    f_sleeps();
    for (int i = 0; i < 1000; i++) f_nothing();
}

static void signals() {
    std::signal(SIGALRM, [](int) { f_nothing(); });
    itimerval often{{0, 100}, {0, 100}};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (int i = 0; i < 50000; i++) f_some(2);
}

int main(int, char **argv) {
    std::string scene = argv[1];
    if (scene == "flow") flow();
    if (scene == "threads") threads();
    if (scene == "times") times();
    if (scene == "signals") signals();
}
