// Waits in C++'s standard library. See cases.h.
// build: -std=c++20 -fno-optimize-sibling-calls
#include "cases.h"

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

// These are never destroyed, as a case ends while its threads still use them.
static auto &mutex = *new std::mutex;
static auto &shared_mutex = *new std::shared_mutex;
static auto &condition = *new std::condition_variable;
static auto &promise = *new std::promise<int>;
static auto &future = *new std::future<int>;
static auto &latch = *new std::latch(2);
static auto &barrier = *new std::barrier<>(3);
static auto &semaphore = *new std::binary_semaphore(0);
static auto &worker = *new std::jthread;
static bool is_done;

static int work_as_culprit() {
    take_role(CULPRIT), slow_work();
    return 1;
}

static void plant_mutex() {
    in_thread(CULPRIT, [] {
        std::lock_guard guard(mutex);
        slow_work();
    });
    await(&board->is_held);
}

static void plant_shared_mutex() {
    in_thread(CULPRIT, [] {
        std::unique_lock guard(shared_mutex);
        slow_work();
    });
    await(&board->is_held);
}

static void plant_condition() {
    in_thread(CULPRIT, [] {
        slow_work();
        std::lock_guard guard(mutex);
        is_done = true, condition.notify_one();
    });
}

static void await_condition() {
    std::unique_lock guard(mutex);
    condition.wait(guard, [] { return is_done; });
}

static void plant_promise() {
    future = promise.get_future();
    in_thread(CULPRIT, [] { slow_work(), promise.set_value(1); });
}

static void plant_latch() {
    in_thread(BYSTANDER, [] {
        await(&board->has_begun), latch.count_down();
        board->was_misled = 1;
    });
    in_thread(CULPRIT, [] { await(&board->was_misled), slow_work(), latch.count_down(); });
}

static void plant_barrier() {
    in_thread(BYSTANDER, [] { await(&board->has_begun), barrier.arrive_and_wait(); });
    in_thread(CULPRIT, [] { slow_work(), barrier.arrive_and_wait(); });
}

static void plant_semaphore() {
    in_thread(CULPRIT, [] { slow_work(), semaphore.release(); });
}
static void plant_async() {
    future = std::async(std::launch::async, work_as_culprit), await(&board->is_held);
}
static void plant_jthread() {
    worker = std::jthread(work_as_culprit), await(&board->is_held);
}
static void take_mutex() {
    std::lock_guard guard(mutex);
}
static void take_shared() {
    std::shared_lock guard(shared_mutex);
}
static void await_future() {
    sink = sink + future.get();
}
static void await_latch() {
    latch.wait();
}
static void await_barrier() {
    barrier.arrive_and_wait();
}
static void await_semaphore() {
    semaphore.acquire();
}
static void await_worker() {
    worker.join();
}

static const stall stalls[] = {
    {"mutex", plant_mutex, take_mutex},
    {"shared_mutex", plant_shared_mutex, take_shared},
    {"condition_variable", plant_condition, await_condition},
    {"promise", plant_promise, await_future},
    {"async", plant_async, await_future},
    {"latch", plant_latch, await_latch},
    {"barrier", plant_barrier, await_barrier},
    {"semaphore", plant_semaphore, await_semaphore},
    {"jthread", plant_jthread, await_worker},
};
PLANT_FROM(stalls)

int main(int, char **argv) {
    return run_cases(argv);
}
