// pthread_exit unwinds nested frames and must run every destructor on the way.
// build: -pthread
// exit: 0
// calls: worker 20
// calls: descend 80
// calls: cleanup 80
// not-with: libc++
#include <cstdio>
#include <pthread.h>

static unsigned long sum;

extern "C" __attribute__((noipa)) void cleanup(int depth) {
    sum = sum * 31 + depth;
}

struct Guard {
    int depth;
    ~Guard() {
        cleanup(depth);
    }
};

extern "C" __attribute__((noipa)) void descend(int depth, void *result) {
    Guard guard{depth};
    if (depth == 0) pthread_exit(result);
    if (depth > 0) descend(depth - 1, result);
}

extern "C" __attribute__((noipa)) void *worker(void *argument) {
    descend(3, argument);
    return nullptr;
}

int main() {
    for (long i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, nullptr, worker, (void *)i);
        pthread_join(thread, &result);
        sum += (long)result;
    }
    std::printf("%lu\n", sum);
}
