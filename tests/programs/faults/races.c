/* Both ends of the rings and a collector in one process, for ThreadSanitizer. Threads come and go, outgrow
 * their buffers, and wait for room or with "drop" drop. Prints how many events were lost. */
#include "core/ring/reader.h"
#include "core/ring/writer.h"
#include "recorder/ingest/collector.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

enum { WAVES = 6, THREADS = 10, FEW_CALLS = 300, MANY_CALLS = 6000, SITE = 1, SP = 0x70000000 };

static atomic_bool all_ended;

static void *call(void *count) {
    static const char name[] = "a name that takes more than one slot";
    for (intptr_t i = 0; i < (intptr_t)count; i++) {
        tl_ring_write(TL_TAG(TL_SLOT_BEGIN, SITE), SP);
        if (i % 64 == 0) tl_ring_write_record(TL_TAG(TL_SLOT_THREAD_NAME, 0), name, sizeof name);
        tl_ring_write(TL_TAG(TL_SLOT_END, SITE), SP);
    }
    /* Stands for the kernel's store at the thread's death, which the sanitizer cannot see. */
    atomic_fetch_or(tl_life_word(&tl_ring_current()->life), 0);
    return NULL;
}

static void *run_waves(void *unused) {
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            if (pthread_create(&threads[i], NULL, call, (void *)(intptr_t)(i ? FEW_CALLS : MANY_CALLS)))
                exit(1);
        for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    }
    all_ended = true;
    return unused;
}

static uint32_t resolve_site(void *context, uint32_t site) {
    (void)context;
    return site;
}

static void warn(void *context, const char *text) {
    (void)context;
    puts(text);
}

int main(int argc, char **argv) {
    if (argc != 2) return 0;
    struct tl_arena_view created;
    if (tl_arena_create(TL_CLOCK_MONOTONIC, !strcmp(argv[1], "drop"), &created, NULL)) return 1;
    /* Leaves two medium buffers and no large one, so that rings fill up. */
    memset((void *)created.arena->taken[1], 0xff, 2 * sizeof created.arena->taken[1]);
    created.arena->taken[1][0] <<= 2;
    if (tl_ring_attach(created.id)) return 1;
    /* The guests' own mapping: the sanitizer knows memory by its address. */
    const struct tl_arena_view *view = tl_ring_arena();
    uint64_t origin = tl_monotonic_ns();
    struct tl_catalog_writer catalog = {.writer = tl_writer_new(&(struct tl_writer_options){
                                            .fd = open("/dev/null", O_WRONLY), .start = {origin, origin}})};
    struct tl_thread_table thread_table = {.writer = catalog.writer};
    struct tl_collector *collector = tl_collector_new(&(struct tl_collector_options){
        .view = view,
        .ingest = {&catalog, &thread_table, .origin = origin, .resolve_hook = resolve_site},
        .warn = warn});
    pthread_t waves;
    if (pthread_create(&waves, NULL, run_waves, NULL)) return 1;
    while (!all_ended) {
        uint32_t bell = tl_arena_bell(view);
        tl_collector_drain(collector);
        tl_arena_sleep(view, bell, 1);
    }
    pthread_join(waves, NULL);
    printf("%lu\n", tl_collector_close(collector).lost_events);
    return 0;
}
