// Clang describes the function that resumes a coroutine with the coroutine's own parameters.
// build: -std=c++20
#include <coroutine>

volatile long sink;
volatile int one = 1;

struct Task {
    struct promise_type {
        Task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_never final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) Task job(int id, long size) {
    sink = id;
    co_await std::suspend_always{};
    sink = size;
}

int main() {
    Task task = job(5 * one, -6L * one);
    task.handle.resume();
    task.handle.resume();
}
