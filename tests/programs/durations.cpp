// Calls that sleep for a known time and end in unusual ways, each followed by idle time that is not theirs.
// The argument picks a scenario. It runs three times, and each time is printed in nanoseconds.
// build:
// build-linked: -shared -fPIC -DLIBRARY
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noipa))

enum { NAP_US = 20000, IDLE_US = 30000 };

// Stops the call before it from becoming a tail call.
#define NO_TAIL_CALL() __asm__ volatile("")
#define NAP()                                                                                                \
    do {                                                                                                     \
        usleep(NAP_US);                                                                                      \
        NO_TAIL_CALL();                                                                                      \
    } while (0)

#ifdef LIBRARY
FUNCTION void library_nap() {
    NAP();
}
#else
extern "C" void library_nap();

FUNCTION void nap() {
    NAP();
}
static void (*volatile nap_pointer)() = nap;

FUNCTION void plain() {
    nap();
    NAP();
}
FUNCTION void direct_tail() {
    nap();
}
FUNCTION void chained_tail() {
    direct_tail();
}
FUNCTION void library_tail() {
    library_nap();
}
FUNCTION void libc_tail() {
    usleep(NAP_US);
}
FUNCTION void indirect_tail() {
    nap_pointer();
}

FUNCTION void recurse(int depth) {
    if (depth > 1) recurse(depth - 1);
    NAP();
}
FUNCTION void recursion() {
    recurse(3);
    NO_TAIL_CALL();
}

FUNCTION void thrower() {
    NAP();
    throw 1;
}
FUNCTION void thrown_through() {
    thrower();
    NO_TAIL_CALL();
}

static jmp_buf landing;
FUNCTION void jumper() {
    NAP();
    longjmp(landing, 1);
}
FUNCTION void jumped_over() {
    jumper();
    NO_TAIL_CALL();
}

static ucontext_t scheduler, coroutine;
FUNCTION void in_coroutine() {
    NAP();
}
FUNCTION void coroutine_body() {
    for (;;) {
        in_coroutine();
        swapcontext(&coroutine, &scheduler);
    }
}
FUNCTION void resume() {
    swapcontext(&scheduler, &coroutine);
    NO_TAIL_CALL();
}

static long now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

FUNCTION void measure(void (*scenario)()) {
    long start = now();
    try {
        if (!setjmp(landing)) scenario();
    } catch (int) {
    }
    std::printf("%ld\n", now() - start);
    usleep(IDLE_US);
    NO_TAIL_CALL();
}

int main(int, char **argv) {
    static char stack[256 * 1024];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    makecontext(&coroutine, coroutine_body, 0);

#define SCENARIO(name)                                                                                       \
    if (!std::strcmp(argv[1], #name)) scenario = name
    void (*scenario)() = nullptr;
    SCENARIO(plain);
    SCENARIO(direct_tail);
    SCENARIO(chained_tail);
    SCENARIO(library_tail);
    SCENARIO(libc_tail);
    SCENARIO(indirect_tail);
    SCENARIO(recursion);
    SCENARIO(thrown_through);
    SCENARIO(jumped_over);
    SCENARIO(resume);
    for (int i = 0; i < 3; i++) measure(scenario);
}
#endif
