// build: -lgc
/* Allocates known amounts on two threads. Prints the collector's count of collections, its own, and the
 * heap's size. */
#define GC_THREADS
#include <gc.h>
#include <stdio.h>

static int starts;
static char *volatile kept;

static void count_start(GC_EventType event) {
    starts += event == GC_EVENT_START;
}

static void *allocate(void *unused) {
    for (int i = 0; i < 20000; i++) GC_MALLOC(100);
    return unused;
}

int main(int argc, char **argv) {
    (void)argv;
    GC_set_on_collection_event(count_start);
    GC_INIT();
    if (argc > 1) GC_enable_incremental();
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, NULL);
    allocate(NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 30; i++) GC_MALLOC_ATOMIC(1000);
    kept = GC_STRDUP("four");
    for (int i = 0; i < 3; i++) GC_gcollect();
    printf("%lu %d %zu\n", (unsigned long)GC_get_gc_no(), starts, GC_get_heap_size());
    return GC_get_on_collection_event() != count_start;
}
