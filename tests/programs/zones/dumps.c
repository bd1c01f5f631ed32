// A program that records itself.
#include "scenes.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static void open_zones(void) {
    TL_ZONE("open");
    TL_ZONE_BEGIN("begun");
    tickline_task task;
    TL_TASK_BEGIN(&task, "task");
    nap(2);
    CHECK(tickline_dump("early.tick") == 0);
    TL_TASK_END(&task);
    TL_ZONE_END();
}

static void cleared(void) {
    TL_ZONE("open");
    { TL_ZONE("before"); }
    TL_COUNTER("before", 1);
    tickline_clear();
    TL_ZONE("after");
}

enum { WORKERS = 3, DUMPS = 4 };
static _Atomic int stopping, working;
static _Atomic long turns;

static void *work(void *unused) {
    TL_ZONE("worker");
    working++;
    for (long turn = 1; !stopping; turn++, turns++) {
        TL_ZONE("outer");
        TL_ZONE("inner");
        TL_VALUE("same", 7);
        if (turn % 200 == 0) nap(1);
    }
    return unused;
}

// Prints the number of turns.
static void while_recording(void) {
    pthread_t workers[WORKERS];
    REPEAT(WORKERS) workers[turn] = start(work, NULL);
    while (working < WORKERS) nap(1);
    char path[] = "0.tick";
    REPEAT(DUMPS) {
        for (long seen = turns; turns < seen + 10000;) nap(1);
        path[0] = (char)('0' + turn);
        CHECK(tickline_dump(path) == 0);
    }
    stopping = 1;
    REPEAT(WORKERS) join(workers[turn]);
    printf("%ld\n", turns);
}

static void limit_memory(void) {
    CHECK(tickline_set_memory_limit(1000) == -EINVAL);
    CHECK(tickline_set_memory_limit(4 << 20) == 0);
    tickline_set_enabled(true);
    CHECK(tickline_set_memory_limit(8 << 20) == -EBUSY);
}

static long peak_kilobytes(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0) continue;
    fclose(status);
    return strtol(line + 6, NULL, 10);
}

static void past_the_limit(void) {
    long before = peak_kilobytes();
    limit_memory();
    TL_THREAD_NAME("named long ago");
    { TL_ZONE("oldest"); }
    REPEAT(2000000) {
        TL_ZONE("flood");
    }
    { TL_ZONE("newest"); }
    CHECK(peak_kilobytes() - before < 6000);
    CHECK(tickline_dump("capture.tick") == 0);
}

static void lapped_while_dumping(void) {
    CHECK(tickline_set_memory_limit(1 << 20) == 0);
    tickline_set_enabled(true);
    while_recording();
}

static void *one_zone(void *last) {
    TL_ZONE(last ? "last thread" : "thread");
    return NULL;
}

static void many_threads(void) {
    limit_memory();
    REPEAT(3000) join(start(one_zone, turn == 2999 ? &turns : NULL));
    CHECK(tickline_dump("capture.tick") == 0);
}

static void never_enabled(void) {
    CHECK(!tickline_is_enabled());
    TL_ZONE("unseen");
    TL_ZONE_END();
    CHECK(tickline_dump("capture.tick") == 0);
}

static void failures(void) {
    tickline_set_enabled(true);
    { TL_ZONE("first"); }
    CHECK(tickline_dump("capture.tick") == 0);
    CHECK(tickline_dump("missing/capture.tick") == -ENOENT);
    CHECK(tickline_dump(".") == -EISDIR);
    CHECK(tickline_dump_fd(-1) == -EBADF);
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    CHECK(tickline_dump_fd(ends[1]) == -EPIPE);

    { TL_ZONE("second"); }
    int fd = open("descriptor.tick", O_WRONLY | O_CREAT, 0600);
    CHECK(tickline_dump_fd(fd) == 0 && close(fd) == 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
    CHECK(tickline_dump("capture.tick") == -EFBIG);
}

SCENES(open_zones, cleared, while_recording, past_the_limit, lapped_while_dumping, many_threads,
       never_enabled, failures)
