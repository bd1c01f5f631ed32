// Exact costs for calls that throw, jump, switch stacks and take signals.
// build: -U_GNU_SOURCE
#include "scene.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

static sigjmp_buf recovery;
static ucontext_t scheduler, coroutine;
static volatile long ticks;

struct Guard {
    ~Guard() {
        SPEND(10);
    }
};

// clang-format off
KEPT void thrower() { SPEND(1); throw 1; }
KEPT void jumper() { SPEND(1); siglongjmp(recovery, 1); }
KEPT void guarded() { Guard guard; thrower(); }
KEPT void catcher() { try { guarded(); } catch (int) { SPEND(100); } }
KEPT void descend(int depth) { SPEND(10); depth ? descend(depth - 1) : jumper(); SPEND(5000); }
KEPT void attempt() { if (!sigsetjmp(recovery, 0)) descend(2); SPEND(100); }
KEPT void yield() { SPEND(1); swapcontext(&coroutine, &scheduler); SPEND(2); }
KEPT void body() { SPEND(10); yield(); SPEND(20); }
KEPT void resume() { SPEND(100); swapcontext(&scheduler, &coroutine); SPEND(200); }
KEPT void inner() { SPEND(1); }
KEPT void outer() { SPEND(2); inner(); }
KEPT void tick() { SPEND(1L << 32); ticks = ticks + 1; }
KEPT void on_timer(int) { tick(); }
KEPT void jump_away(int) { tick(); siglongjmp(recovery, 1); }
// clang-format on

SCENE(exceptions) {
    HOOK(thrower), HOOK(guarded), HOOK(catcher);
    catcher(), catcher();
    FIGURES(0, thrower, 2, 2, 1), FIGURES(0, guarded, 2, 22, 11), FIGURES(0, catcher, 2, 222, 111);
}

SCENE(unhooked_catcher) {
    HOOK(thrower);
    catcher(), catcher();
    FIGURES(0, thrower, 2, 2, 1);
}

SCENE(jumps) {
    HOOK(jumper), HOOK(descend);
    attempt();
    HOOK(attempt);
    attempt();
    FIGURES(0, jumper, 2, 2, 1), FIGURES(0, descend, 6, 62, 31), FIGURES(0, attempt, 1, 131, 131);
}

static void begin_coroutine() {
    static char stack[1 << 16];
    HOOK(yield), HOOK(body), HOOK(resume);
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, body, 0);
    resume();
}

SCENE(coroutines) {
    begin_coroutine();
    resume();
    FIGURES(0, yield, 1, 303, 303), FIGURES(0, body, 1, 333, 333), FIGURES(0, resume, 2, 633, 322);
}

// The meter is each thread's own.
SCENE(coroutine_changes_thread) {
    SPEND(1000000);
    begin_coroutine();
    join(start(call_it, (void *)resume));
    EQUAL(CALLS(0, body), 1), EQUAL(TOTAL(1, yield), 3), EQUAL(TOTAL(1, body), 33);
}

static void set_timer(void (*handler)(int), long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &timer, nullptr);
}

// The handler's cost falls in the upper half of a total, and the loop's in the lower.
SCENE(signal_storm) {
    HOOK(inner), HOOK(outer), HOOK(tick), HOOK(on_timer);
    set_timer(on_timer, 100);
    long calls = 0;
    for (; ticks < 1000; calls++) outer();
    set_timer(SIG_IGN, 0);
    FIGURES(0, tick, ticks, ticks << 32, 1L << 32), FIGURES(0, on_timer, ticks, ticks << 32, 1L << 32);
    EQUAL(CALLS(0, outer), calls), EQUAL((uint32_t)TOTAL(0, outer), 3 * calls);
    EQUAL(CALLS(0, inner), calls), EQUAL((uint32_t)TOTAL(0, inner), calls);
}

static void call_inner(int) {
    inner();
    ticks = ticks + 1;
}

SCENE(handler_calls_what_it_interrupts) {
    HOOK(inner);
    set_timer(call_inner, 100);
    long calls = 0;
    for (; ticks < 1000; calls++) inner();
    set_timer(SIG_IGN, 0);
    // Two signals within one probe count as one, on one side of its reading.
    EQUAL(CALLS(0, inner), calls + ticks);
    CHECK(labs((long)TOTAL(0, inner) - calls - ticks) < 30);
}

SCENE(handlers_that_never_return) {
    HOOK(inner), HOOK(outer), HOOK(tick);
    if (!sigsetjmp(recovery, 1)) set_timer(jump_away, 200);
    while (ticks < 1000) outer();
    set_timer(SIG_IGN, 0);
    FIGURES(0, tick, ticks, ticks << 32, 1L << 32);
    uint64_t before = TOTAL(0, outer);
    CHECK((uint32_t)before <= 3 * CALLS(0, outer));
    outer();
    EQUAL(TOTAL(0, outer) - before, 3);
}
