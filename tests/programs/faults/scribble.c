/* usage: scribble PLACE INK SEED [unwatched]. Overwrites a part of the memory that it shares with the
 * recorder, again and again, between calls of `work` on passing threads. It prints the number of calls.
 * `unwatched` stops its parent, the recorder, meanwhile. */
#include "core/protocol/mailbox.h"
#include "core/ring/pieces.h"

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

static struct tl_arena_view view; /* a second one */
static const char *chosen;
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

static void scribble_on(const struct place *place) {
    uint8_t *bytes = place->start;
    if (!strcmp(ink, "zeros") || !strcmp(ink, "ones")) memset(bytes, *ink == 'z' ? 0 : 0xff, place->size);
    if (!strcmp(ink, "noise"))
        for (size_t i = 0, noise = lrand48(); i < place->size; i++)
            bytes[i] = (noise = noise * 6364136223846793005 + 1) >> 56;
    if (!strcmp(ink, "flips"))
        for (int i = 0; i < FLIPS; i++) bytes[lrand48() % place->size] ^= 1 << lrand48() % 8;
}

static void map_arena(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);) {
        int id = 0; /* which is the inode */
        if (strstr(line, "/SYSV") && sscanf(line, "%*s %*s %*s %*s %d", &id) == 1 && !tl_arena_map(&view, id))
            return;
    }
    exit(1);
}

static void scribble(void) {
    struct tl_arena *arena = view.arena;
    struct tl_ring *rings = tl_arena_ring(&view, 0);
    const struct place places[] = {
        {"header", arena, offsetof(struct tl_arena, taken)},
        {"state", &arena->state, sizeof arena->state},
        {"life", &arena->recorder_life, sizeof arena->recorder_life},
        {"counts", &arena->lost_without_ring, sizeof arena->lost_without_ring},
        {"taken", arena->taken, 8},
        {"pieces", arena->segment_pages_used, sizeof arena->segment_pages_used + sizeof arena->places},
        {"rings", arena->taken, sizeof arena->taken},
        {"rings", rings, TL_RINGS_IN_PIECE * sizeof *rings},
        {"first_rings", rings, 3 * sizeof *rings},
        {"events", tl_arena_buffer(&view, 0, 0), 4 * tl_buffer_size(0)},
        {"tables", tl_arena_piece(&view, TL_PIECE_SITE_BUCKETS), TL_SITE_PIECE_SIZE},
        {"tables", tl_arena_piece(&view, TL_PIECE_SITE_PLACES), TL_SITE_PIECE_SIZE},
        {"tables", tl_arena_piece(&view, TL_PIECE_SITE_TEXT), TL_SITE_PIECE_SIZE},
        {"tables", tl_arena_piece(&view, TL_PIECE_ARGUMENTS), sizeof(struct tl_argument_table)},
        {"tables", tl_arena_piece(&view, TL_PIECE_RUNTIME_TABLE), sizeof(struct tl_runtime_table)},
        {"mailboxes", tl_arena_piece(&view, TL_PIECE_MAILBOX), sizeof(struct tl_mailbox)},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (!strcmp(chosen, places[i].name)) scribble_on(&places[i]);
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    bool unwatched = argc > 4;
    chosen = argv[1];
    map_arena();
    ink = argv[2];
    srand48(atol(argv[3]));
    pthread_barrier_init(&turn, NULL, 2);
    if (unwatched) kill(getppid(), SIGSTOP);
    for (int round = 0; round < ROUNDS; round++) {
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
