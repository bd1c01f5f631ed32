// Calls are made while a thread ends: from thread_local destructors, and in every round of key destructors.
// build:
// exit: 0
// calls: release_local 30
// calls: release_key 120
#include <climits>
#include <cstdio>
#include <pthread.h>

static pthread_key_t key;
static unsigned long sum;
static char rounds[PTHREAD_DESTRUCTOR_ITERATIONS];

extern "C" __attribute__((noipa)) void release_local(int value) {
    sum = sum * 31 + value;
}

extern "C" __attribute__((noipa)) void release_key(void *value) {
    char *round = static_cast<char *>(value);
    sum = sum * 7 + (round - rounds);
    if (round > rounds) pthread_setspecific(key, round - 1);
}

struct Local {
    int value = 0;
    ~Local() {
        release_local(value);
    }
};

static thread_local Local local;

static void *work(void *) {
    local.value = 3;
    pthread_setspecific(key, &rounds[3]);
    return nullptr;
}

int main() {
    pthread_key_create(&key, release_key);
    for (int i = 0; i < 30; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, work, nullptr);
        pthread_join(thread, nullptr);
    }
    std::printf("%lu\n", sum);
}
