// build: -lboost_context
#include "scenes.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <ucontext.h>

using boost::context::fiber;

template <class Job> static fiber spawn(Job job) {
    return fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(65536), job).resume();
}

#define WAITER(name)                                                                                         \
    spawn([](fiber &&scheduler) {                                                                            \
        TL_ZONE(name);                                                                                       \
        return std::move(scheduler).resume();                                                                \
    })

static void waiting() {
    REPEAT(10) {
        fiber audio = WAITER("audio"), ai = WAITER("ai"), anim = WAITER("anim");
        spawn([](fiber &&scheduler) {
            TL_ZONE("physics");
            nap(2);
            return std::move(scheduler);
        });
        nap(2);
        anim = std::move(anim).resume_with([](fiber &&scheduler) { return std::move(scheduler); });
        ai = std::move(ai).resume();
        audio = std::move(audio).resume();
    }
}

extern "C" HOOKED void wait_for_ever(fiber *scheduler) {
    *scheduler = std::move(*scheduler).resume();
    abort();
}

extern "C" HOOKED void discard(fiber *doomed) {
    *doomed = fiber();
    nap(1);
}

// The destructor throws an exception on the fiber's stack.
static void unwound() {
    REPEAT(10) {
        fiber doomed = spawn([](fiber &&scheduler) {
            TL_ZONE("job");
            wait_for_ever(&scheduler);
            return std::move(scheduler);
        });
        nap(1);
        discard(&doomed);
    }
}

extern "C" HOOKED void spin() {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 100000; i = i + 1) continue;
    free(strdup(getenv("PATH")));
}

static void spinning() {
    static ucontext_t scheduler, job;
    static char stack[65536];
    getcontext(&job);
    job.uc_stack = {stack, 0, sizeof stack};
    job.uc_link = &scheduler;
    makecontext(&job, spin, 0);
    swapcontext(&scheduler, &job);
    spawn([](fiber &&from) {
        spin();
        return std::move(from);
    });
}

SCENES(waiting, unwound, spinning)
