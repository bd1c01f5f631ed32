// Equal calls of step() wait for a CPU because of something outside the program.
//   starved victim        tells the hog, which is started apart, to go, and makes calls until it has ended
//   starved hog           waits for that on the FIFO "go", and then burns for 60 ms
//   starved threads CPU   the same, but a second thread burns, and on that CPU
//   starved member FILE   joins the cgroup whose list of processes that is, and makes some calls
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define CHECK(holds) ((holds) ? (void)0 : (perror(#holds), _exit(99)))
enum { CALLS = 30, CALL_US = 500, HOG_US = 60000 };

static long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void burn(long us) {
    for (long end = cpu_us() + us; cpu_us() < end;)
        for (volatile int i = 0; i < 5000; i++) {
        }
}

__attribute__((noipa)) void step(void) {
    burn(CALL_US);
}

static void *hog(void *cpu) {
    char byte;
    if (cpu) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(atoi(cpu), &one);
        CHECK(!sched_setaffinity(0, sizeof one, &one) && !prctl(PR_SET_NAME, "worker"));
    }
    CHECK(read(open("go", O_RDONLY), &byte, 1) == 1);
    burn(HOG_US);
    return NULL;
}

/* The hog is woken by a child, or it would take the CPU between two calls. */
static void suffer(void) {
    int go = open("go", O_WRONLY);
    CHECK(go >= 0);
    if (!fork()) usleep(20000), _exit(write(go, "x", 1) != 1);
    for (int i = 0; i < CALLS || !poll(&(struct pollfd){.fd = go}, 1, 0); i++) step();
}

int main(int count, char **words) {
    pthread_t thread;
    CHECK(count > 1);
    if (!strcmp(words[1], "victim")) {
        suffer();
    } else if (!strcmp(words[1], "member")) {
        CHECK(write(open(words[2], O_WRONLY), "0", 1) == 1);
        for (int i = 0; i < CALLS; i++) step();
    } else {
        CHECK(!prctl(PR_SET_NAME, "the (hog)"));
        if (count > 2)
            CHECK(!pthread_create(&thread, NULL, hog, words[2]) && !pthread_join(thread, NULL));
        else
            hog(NULL);
    }
}
