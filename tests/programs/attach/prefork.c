/* A master that keeps forking workers. Orders, one a line:
 *   work    stops forking, has each worker call work() once, and tells how many there are
 *   fork    goes on forking
 *   tick    stops forking, and has the workers take turns for ever, in which each calls tick() with the
 * turn's number orphan  leaves one, and tells its pid spawn   runs a program that is found late in the PATH,
 * and tells its status */
#include <poll.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tickline/tickline.h>
#include <unistd.h>

enum { FIRST_WORKERS = 24, MOST_WORKERS = 400, FORK_EVERY_MS = 3 };

static struct {
    sem_t go[MOST_WORKERS], done;
    long turn;
} * shared;

static int workers;

__attribute__((noipa)) static void work(void) {
    TL_ZONE("zone");
}

__attribute__((noipa)) static void tick(long turn) {
    shared->turn = turn + 1;
}

static void add_worker(void) {
    sem_t *go = &shared->go[workers++];
    sem_init(go, 1, 0);
    if (fork()) return;
    while (!sem_wait(go)) {
        if (shared->turn) tick(shared->turn);
        work();
        sem_post(&shared->done);
    }
    abort();
}

static void have_each_work(void) {
    for (int i = 0; i < workers; i++) {
        sem_post(&shared->go[i]);
        sem_wait(&shared->done);
    }
}

static int leave_orphan(void) {
    int ends[2], orphan = 0;
    pid_t parent = pipe(ends) ? -1 : fork();
    if (!parent) {
        orphan = fork();
        if (!orphan) pause();
        _exit(write(ends[1], &orphan, sizeof orphan) < 0);
    }
    waitpid(parent, NULL, 0);
    return read(ends[0], &orphan, sizeof orphan) > 0 ? orphan : 0;
}

static int spawn(void) {
    pid_t child = 0;
    int status = -1;
    setenv("PATH", "/nowhere:/nor/here:/bin", 1);
    if (!posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, NULL)) waitpid(child, &status, 0);
    return status;
}

int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&shared->done, 1, 0);
    while (workers < FIRST_WORKERS) add_worker();
    setlinebuf(stdout);
    puts("ready");
    bool forks = true;
    for (char order[32];; forks = !strcmp(order, "fork\n")) {
        while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, shared->turn ? 0 : FORK_EVERY_MS)) {
            if (forks && workers < MOST_WORKERS) add_worker();
            if (shared->turn) have_each_work();
        }
        if (!fgets(order, sizeof order, stdin)) return 0;
        if (!strcmp(order, "work\n")) have_each_work();
        if (!strcmp(order, "tick\n")) shared->turn = 1;
        printf("%d\n", !strcmp(order, "orphan\n")  ? leave_orphan()
                       : !strcmp(order, "spawn\n") ? spawn()
                                                   : workers);
    }
}
