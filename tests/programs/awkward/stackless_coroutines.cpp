// Two C++20 coroutines hand control to each other by symmetric transfer, which is an indirect tail call.
// build: -std=c++20
// exit: 0
// calls: step 1000
#include <coroutine>
#include <cstdio>

struct Task {
    struct promise_type {
        Task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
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

struct SwitchTo : std::suspend_always {
    std::coroutine_handle<> next;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) {
        return next;
    }
};

static std::coroutine_handle<> players[2];
static unsigned long sum;

extern "C" __attribute__((noipa)) void step(int value) {
    sum = sum * 1003 + value;
}

static Task play(int me) {
    for (int i = 0; i < 500; i++) {
        step(i + me);
        co_await SwitchTo{{}, players[1 - me]};
    }
}

int main() {
    for (int i = 0; i < 2; i++) players[i] = play(i).handle;
    players[0].resume();
    for (auto player : players) player.destroy();
    std::printf("%lu\n", sum);
}
