// Scenes for the timeline: `frames` has one of each thing, `crowd` many threads, and `readings` a long
// series.
#define _GNU_SOURCE
#include <tickline/runtime.h>
#include <tickline/tickline.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 20, LONG_FRAME = 10, THREADS = 300, READINGS = 400000, PEAK_AT = 123456 };

static void *volatile block;

static void collect(void) {
    static tickline_runtime runtime = {.name = "vm"};
    tickline_gc_event(&runtime, TICKLINE_GC_STOPPING, 2);
    usleep(5000);
    tickline_gc_event(&runtime, TICKLINE_GC_RESTARTED, 2);
    tickline_heap_resized(&runtime, 9000, 7000);
}

static void frames(void) {
    TL_THREAD_NAME("<b>\"main\"\xff");
    TL_FRAME_MARK();
    for (int frame = 0; frame < FRAMES; frame++) {
        TL_COUNTER("enemies", frame < LONG_FRAME ? 3 : 77);
        if (frame == LONG_FRAME) {
            TL_ZONE("load");
            block = malloc(5000000);
            usleep(150000);
            TL_MESSAGE("<img src=x> \"quoted\" \xff");
            usleep(150000);
            free(block);
            TL_INSTANT("loaded");
        }
        usleep(1000);
        TL_FRAME_MARK();
    }
    collect();
    FILE *file = fopen("saved", "w");
    if (!file || write(fileno(file), "12345", 5) != 5) exit(1);
}

static void *work(void *name) {
    TL_THREAD_NAME(name);
    TL_ZONE("work");
    return NULL;
}

static void crowd(void) {
    for (int i = 0; i < THREADS; i++) {
        char name[32];
        snprintf(name, sizeof name, "worker %d", i);
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, name) || pthread_join(thread, NULL)) exit(1);
    }
}

static void readings(void) {
    for (int i = 0; i < READINGS; i++) TL_COUNTER("level", i == PEAK_AT ? 10 * READINGS : i);
}

int main(int count, char **words) {
    if (count < 2) return 2;
    if (strcmp(words[1], "frames") == 0) frames();
    if (strcmp(words[1], "crowd") == 0) crowd();
    if (strcmp(words[1], "readings") == 0) readings();
    return 0;
}
