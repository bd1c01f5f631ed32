// build: -std=c++20
#include "scenes.h"

#include <coroutine>
#include <vector>

template <class Start> struct Coroutine {
    struct promise_type {
        Coroutine get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        Start initial_suspend() {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};
using Lazy = Coroutine<std::suspend_always>;
using Eager = Coroutine<std::suspend_never>;

#define ZONED(name, ms)                                                                                      \
    HOOKED static void name() {                                                                              \
        TL_ZONE(#name);                                                                                      \
        nap(ms);                                                                                             \
    }
ZONED(physics, 1)
ZONED(decode, 1)

HOOKED static void resume(std::coroutine_handle<> handle) {
    handle.resume();
    __asm__ volatile("");
}

HOOKED static Eager request() {
    TL_ZONE("request");
    co_await std::suspend_always{};
}

// From 0 to 40 ms, and from 20 to 100 ms.
static void overlapping() {
    Eager first = request();
    nap(20);
    Eager second = request();
    nap(20);
    resume(first.handle);
    nap(60);
    resume(second.handle);
}

HOOKED static Lazy script() {
    TL_ZONE("script");
    nap(1);
    REPEAT(2) {
        co_await std::suspend_always{};
        TL_ZONE("step");
        decode();
    }
    nap(1);
}

static void scheduled() {
    std::vector<Lazy> scripts;
    REPEAT(3) scripts.push_back(script());
    REPEAT(3) {
        TL_ZONE("tick");
        for (Lazy each : scripts) {
            resume(each.handle);
            physics();
            nap(2);
        }
    }
}

static void *resume_there(void *address) {
    TL_ZONE("worker");
    resume(std::coroutine_handle<>::from_address(address));
    return nullptr;
}

static void migrating() {
    REPEAT(10) {
        Lazy moving = script();
        for (int step = 0; step < 3; step++) join(start(resume_there, moving.handle.address()));
        moving.handle.destroy();
    }
}

static void cancelled() {
    REPEAT(10) {
        TL_ZONE("tick");
        Lazy doomed = script();
        resume(doomed.handle);
        nap(2);
        doomed.handle.destroy();
        physics();
    }
}

struct Transfer : std::suspend_always {
    std::coroutine_handle<> to;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) const {
        return to;
    }
};

HOOKED static Lazy unmarked() {
    physics();
    co_return;
}

HOOKED static Lazy handing_over(std::coroutine_handle<> to) {
    TL_ZONE("handing over");
    co_await Transfer{{}, to};
}

static void transferring() {
    REPEAT(10) {
        TL_ZONE("tick");
        Lazy first = handing_over(unmarked().handle);
        resume(first.handle);
        nap(2);
        resume(first.handle);
    }
}

static void ordinary() {
    TL_ZONE("tick");
    REPEAT(10) physics();
}

SCENES(overlapping, scheduled, migrating, cancelled, transferring, ordinary)
