/* usage: scribble PLACE INK SEED [unwatched]. Overwrites a part of the memory that it shares with the
 * recorder, again and again, between calls of `work` on passing threads. It prints the number of calls.
 * `unwatched` stops its parent, the recorder, meanwhile. */
#include "patch/mailbox.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickline/tickline.h>
#include <unistd.h>

enum { ROUNDS = 20, CALLS = 100, FLIPS = 8 };

struct place {
    const char *name;
    void *start;
    size_t size;
};

static struct place chosen;
static const char *ink;
static pthread_barrier_t turn;
static long calls;

__attribute__((noipa)) long work(long number) {
    TL_ZONE("zone");
    TL_COUNTER("counter", number);
    return number + 1;
}

static void *call_twice(void *unused) {
    for (int i = 0; i < CALLS; i++) calls = work(calls);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    for (int i = 0; i < CALLS; i++) calls = work(calls);
    return unused;
}

static void scribble(void) {
    uint8_t *bytes = chosen.start;
    if (!strcmp(ink, "zeros") || !strcmp(ink, "ones")) memset(bytes, *ink == 'z' ? 0 : 0xff, chosen.size);
    if (!strcmp(ink, "noise"))
        for (size_t i = 0, noise = lrand48(); i < chosen.size; i++)
            bytes[i] = (noise = noise * 6364136223846793005 + 1) >> 56;
    if (!strcmp(ink, "flips"))
        for (int i = 0; i < FLIPS; i++) bytes[lrand48() % chosen.size] ^= 1 << lrand48() % 8;
}

static struct tl_arena *find_arena(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);) {
        struct tl_arena *arena = (struct tl_arena *)strtoull(line, NULL, 16);
        if (strstr(line, "/SYSV") && arena->version == TL_ARENA_VERSION) return arena;
    }
    exit(1);
}

static struct place find_place(const char *name) {
    struct tl_arena *arena = find_arena();
    struct tl_arena_view view = {arena, arena->large_buffers};
    const struct place places[] = {
        {"header", arena, offsetof(struct tl_arena, taken)},
        {"state", &arena->state, sizeof arena->state},
        {"life", &arena->recorder_life, sizeof arena->recorder_life},
        {"counts", &arena->lost_without_ring, sizeof arena->lost_without_ring},
        {"taken", arena->taken, 8},
        {"rings", arena->taken, sizeof arena->taken + sizeof arena->rings},
        {"first_rings", arena->rings, 3 * sizeof *arena->rings},
        {"events", tl_arena_buffer(&view, 0, 0), 4 * tl_buffer_size(0)},
        {"tables", &arena->sites, sizeof *arena - offsetof(struct tl_arena, sites)},
        {"mailboxes", tl_mailbox(&view, 0), sizeof(struct tl_mailbox) + 256},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (!strcmp(name, places[i].name)) return places[i];
    exit(2);
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    bool unwatched = argc > 4;
    chosen = find_place(argv[1]);
    ink = argv[2];
    srand48(atol(argv[3]));
    pthread_barrier_init(&turn, NULL, 2);
    if (unwatched) kill(getppid(), SIGSTOP);
    for (int round = 0; round < (chosen.size < 4 << 20 ? ROUNDS : 2); round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, call_twice, NULL)) return 1;
        pthread_barrier_wait(&turn);
        scribble();
        usleep(round % 4 * 1000);
        pthread_barrier_wait(&turn);
        pthread_join(thread, NULL);
    }
    if (unwatched) kill(getppid(), SIGCONT);
    dprintf(1, "%ld\n", calls);
    return 0;
}
