// Zones among hooked calls, and control flow that does not return in order.
#include "scenes.h"
#include <alloca.h>
#include <setjmp.h>
#include <ucontext.h>

HOOKED void leaf(void) {
    TL_ZONE("in leaf");
}

HOOKED void branch(int size) {
    TL_ZONE("in branch");
    memset(alloca((size_t)size), 0, 1);
    leaf();
    TL_ZONE_BEGIN("begun");
    leaf();
    TL_ZONE_END();
}

static void plain(void) {
    TL_ZONE("top");
    REPEAT(100) branch(64 + turn);
}

HOOKED void recurse(int depth) {
    TL_ZONE("deep");
    if (depth > 1) recurse(depth - 1);
}

static void recursion(void) {
    recurse(5000);
}

HOOKED void opener(void) {
    TL_ZONE_BEGIN("across");
}

HOOKED void closer(void) {
    TL_ZONE_END();
}

static void handover(void) {
    TL_ZONE("top");
    REPEAT(10) {
        opener();
        leaf();
        nap(1);
        closer();
    }
}

static void overlapping(void) {
    REPEAT(10) {
        {
            TL_ZONE("scope");
            TL_ZONE_BEGIN("outlives it");
        }
        nap(1);
        TL_ZONE("outlives that");
        TL_ZONE_END();
    }
}

static jmp_buf landing;

HOOKED void jumper(void) {
    TL_ZONE("jumped out of");
    longjmp(landing, 1);
}

static void jumps(void) {
    TL_ZONE("top");
    for (volatile int turn = 0; turn < 100; turn++) {
        TL_ZONE("turn");
        if (!setjmp(landing)) jumper();
    }
    leaf();
}

static ucontext_t scheduler, contexts[2];

HOOKED void coroutine(int which) {
    REPEAT(50) {
        TL_ZONE(which ? "short" : "long");
        if (!which) nap(turn == 20 ? 5 : 0);
        swapcontext(&contexts[which], &scheduler);
    }
}

static void *resume_both(void *unused) {
    REPEAT(2) {
        TL_ZONE("resume");
        swapcontext(&scheduler, &contexts[turn]);
    }
    return unused;
}

static void make_coroutines(void) {
    static char stacks[2][1 << 16];
    REPEAT(2) {
        getcontext(&contexts[turn]);
        contexts[turn].uc_stack = (stack_t){.ss_sp = stacks[turn], .ss_size = sizeof *stacks};
        contexts[turn].uc_link = &scheduler;
        makecontext(&contexts[turn], (void (*)(void))coroutine, 1, turn);
    }
}

static void coroutines(void) {
    make_coroutines();
    REPEAT(51) resume_both(NULL);
}

static void migration(void) {
    make_coroutines();
    REPEAT(51) join(start(resume_both, NULL));
}

SCENES(plain, recursion, handover, overlapping, jumps, coroutines, migration)
