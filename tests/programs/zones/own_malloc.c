// Counts the calls that libtickline makes to the program's allocator: as it records, and as it dumps.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickline/runtime.h>
#include <tickline/tickline.h>

static atomic_int calls;

#define COUNT(name, real, parameters, ...)                                                                   \
    void *glibc_##name parameters __asm__(real);                                                             \
    void *name parameters {                                                                                  \
        calls++;                                                                                             \
        return glibc_##name(__VA_ARGS__);                                                                    \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
COUNT(malloc, "__libc_malloc", (size_t size), size)
COUNT(calloc, "__libc_calloc", (size_t count, size_t size), count, size)
COUNT(realloc, "__libc_realloc", (void *block, size_t size), block, size)
COUNT(aligned_alloc, "__libc_memalign", (size_t alignment, size_t size), alignment, size)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static tickline_runtime runtime = {.name = "test"};
static int calls_in_recording;

// It makes enough events to fill many blocks of the store, and enough sites to outgrow the first room.
static void *record(void *unused) {
    int before = calls;
    tickline_set_enabled(true);
    TL_THREAD_NAME("worker");
    for (int i = 0; i < 5000; i++) {
        char name[16];
        snprintf(name, sizeof name, "named %d", i);
        TL_ZONE("scoped");
        TL_ZONE_BEGIN(name);
        TL_COUNTER("counter", i);
        TL_VALUE("value", i);
        TL_MESSAGE(name);
        TL_ZONE_END();
        tickline_task task;
        TL_TASK_BEGIN(&task, "task");
        TL_TASK_END(&task);
        tickline_method_enter(&runtime, "method");
        tickline_method_leave(&runtime, "method", TICKLINE_RETURNED);
        TL_FRAME_MARK();
    }
    calls_in_recording += calls - before;
    return unused;
}

int main(void) {
    calls_in_recording = calls;
    record(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, record, NULL);
    pthread_join(thread, NULL);
    int before = calls;
    int result = tickline_dump("own.tick");
    printf("%d %d\n", calls_in_recording, calls - before);
    return result != 0;
}
