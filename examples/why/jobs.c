/* A game whose frames hand their work to a pool of threads, and wait for it. Now and then one job is slow.
 *
 *     tickline record --frame run_frame --args run_job -- ./jobs
 *     tickline why --frames
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* What a larger program would have in separate files. */
#define APART __attribute__((noinline))

enum { FRAMES = 160, WORKERS = 3, SQUADS = 4, BODIES = 400, MAP_SIDE = 256, MOST_JOBS = 3 * SQUADS };

struct job {
    const char *name;
    unsigned (*run)(int squad);
    int squad;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_jobs = PTHREAD_COND_INITIALIZER, all_done = PTHREAD_COND_INITIALIZER;
static struct job queue[MOST_JOBS];
static int queued, unfinished;
static unsigned score;

static int frame;
static unsigned places[SQUADS][BODIES], distances[MAP_SIDE][MAP_SIDE];

APART unsigned collide(int squad) {
    unsigned hits = 0;
    for (int a = 0; a < BODIES; a++)
        for (int b = 0; b < a; b++) hits += (places[squad][a] ^ places[squad][b]) % 97 == 0;
    return hits;
}

APART unsigned animate(int squad) {
    unsigned pose = (unsigned)squad;
    for (unsigned bone = 0; bone < 100 * BODIES; bone++) pose = pose * 31 + bone;
    return pose % 3;
}

/* Relaxes the whole map again and again, where a search would visit a small part of it. */
APART unsigned find_path(void) {
    for (int pass = 0; pass < 2 * MAP_SIDE; pass++)
        for (int y = 1; y < MAP_SIDE; y++)
            for (int x = 1; x < MAP_SIDE; x++) {
                unsigned above = distances[y - 1][x], left = distances[y][x - 1];
                distances[y][x] = (above < left ? above : left) + (unsigned)(x * y + pass) % 7;
            }
    return distances[MAP_SIDE - 1][MAP_SIDE - 1];
}

APART unsigned think(int squad) {
    return squad == 2 && frame % 80 == 50 ? find_path() % 2 : 0;
}

APART void run_job(const char *name, int squad, unsigned (*run)(int)) {
    unsigned points = run(squad) + (unsigned)*name;
    __atomic_fetch_add(&score, points, __ATOMIC_RELAXED);
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    for (pthread_mutex_lock(&lock);;) {
        while (!queued) pthread_cond_wait(&has_jobs, &lock);
        struct job job = queue[--queued];
        pthread_mutex_unlock(&lock);
        run_job(job.name, job.squad, job.run);
        pthread_mutex_lock(&lock);
        if (!--unfinished) pthread_cond_signal(&all_done);
    }
    return unused;
}

static void submit(struct job job) {
    pthread_mutex_lock(&lock);
    queue[queued++] = job;
    unfinished++;
    pthread_cond_signal(&has_jobs);
    pthread_mutex_unlock(&lock);
}

APART void wait_for_jobs(void) {
    pthread_mutex_lock(&lock);
    while (unfinished) pthread_cond_wait(&all_done, &lock);
    pthread_mutex_unlock(&lock);
}

APART void run_frame(int number) {
    frame = number;
    for (int squad = 0; squad < SQUADS; squad++) {
        submit((struct job){"collide", collide, squad});
        submit((struct job){"animate", animate, squad});
        submit((struct job){"think", think, squad});
    }
    wait_for_jobs();
    for (int squad = 0; squad < SQUADS; squad++)
        for (int body = 0; body < BODIES; body++) places[squad][body] += (unsigned)body;
}

int main(void) {
    pthread_t worker;
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&worker, NULL, work, NULL)) return EXIT_FAILURE;
    for (int number = 1; number <= FRAMES; number++) run_frame(number);
    printf("played %d frames, for %u points\n", FRAMES, score);
    return EXIT_SUCCESS;
}
