// build: -std=c++20
// Waits once on each thing that is built on a futex. A waiter's name begins with the word for its wait.
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <fstream>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

// The barrier keeps the last call from becoming a jump.
#define DEFINE(name, ...)                                                                                    \
    __attribute__((noinline)) void name() {                                                                  \
        __VA_ARGS__;                                                                                         \
        __asm__ volatile("");                                                                                \
    }

static std::thread waiter;
static std::atomic<long> waiter_tid;

static void await_sleep() {
    for (long call = -1; call != SYS_futex; usleep(1000))
        std::ifstream("/proc/self/task/" + std::to_string(waiter_tid) + "/syscall") >> call;
    usleep(1000);
}

static void start(void (*wait)()) {
    waiter_tid = 0;
    waiter = std::thread([wait] {
        waiter_tid = gettid();
        wait();
    });
    await_sleep();
}

static std::mutex mutex;
static std::shared_mutex shared;
static std::condition_variable changed;
static std::once_flag once;
static std::promise<int> promise;
static std::latch latch(1);
static std::counting_semaphore<> counter(0);
static std::atomic<int> flag;
static sem_t semaphore;
static pthread_barrier_t barrier;
static bool is_ready;

__attribute__((always_inline)) static inline int lock_guarded(void (*wait)()) {
    static int value = (start(wait), 1);
    return value;
}

DEFINE(lock_mutex, std::lock_guard held(mutex))
DEFINE(lock_shared, std::shared_lock held(shared))
DEFINE(lock_once, std::call_once(once, [] {}))
DEFINE(lock_static, lock_guarded(nullptr))
DEFINE(lock_stream, std::fputs("no", stderr))
DEFINE(condition_plain, std::unique_lock held(mutex); changed.wait(held, [] { return is_ready; }))
DEFINE(lock_retaken, std::unique_lock held(mutex); changed.wait(held, [] { return !is_ready; }))
DEFINE(condition_atomic, flag.wait(0))
DEFINE(semaphore_posix, sem_wait(&semaphore))
DEFINE(semaphore_counting, counter.acquire())
DEFINE(barrier_posix, pthread_barrier_wait(&barrier))
DEFINE(barrier_latch, latch.wait())
DEFINE(future_plain, promise.get_future().get())

__attribute__((noinline)) void release() {
    mutex.lock(), start(lock_mutex), mutex.unlock(), waiter.join();
    shared.lock(), start(lock_shared), shared.unlock(), waiter.join();
    std::call_once(once, start, lock_once), waiter.join();
    lock_guarded(lock_static), waiter.join();
    flockfile(stderr), start(lock_stream), funlockfile(stderr), waiter.join();
    start(condition_plain), is_ready = true, changed.notify_one(), waiter.join();
    start(lock_retaken), mutex.lock(), is_ready = false, changed.notify_one();
    await_sleep(), mutex.unlock(), waiter.join();
    start(condition_atomic), flag = 1, flag.notify_one(), waiter.join();
    start(semaphore_posix), sem_post(&semaphore), waiter.join();
    start(semaphore_counting), counter.release(), waiter.join();
    start(barrier_posix), pthread_barrier_wait(&barrier), waiter.join();
    start(barrier_latch), latch.count_down(), waiter.join();
    start(future_plain), promise.set_value(1), waiter.join();
}

int main() {
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, nullptr, 2);
    release();
}
