// handle() waits for a CPU because of something outside the program.
//   starved victim        one call yields until the hog, which is started apart, has ended
//   starved hog           waits on the FIFO "go" for that call, and then burns
//   starved threads CPU   the same, but a second thread burns, and on that CPU
//   starved steady FILE   joins the cgroup whose list of processes that is, and then makes equal calls
#include "server.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>

static int go;

static void prepare(long id) {
    sink += id;
}

static void serve(long id) {
    if (id != PLANTED) return;
    CHECK(write(go, "x", 1) == 1);
    while (!poll(&(struct pollfd){.fd = go}, 1, 0)) sched_yield();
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
    BURN(STALL_US);
    return NULL;
}

FUNCTION void step(void) {
    BURN(500);
}

int main(int count, char **words) {
    pthread_t thread;
    CHECK(count > 1);
    if (!strcmp(words[1], "victim")) {
        CHECK((go = open("go", O_WRONLY)) >= 0);
        run_server(REQUESTS);
    } else if (!strcmp(words[1], "steady")) {
        CHECK(write(open(words[2], O_WRONLY), "0", 1) == 1);
        for (int i = 0; i < 30; i++) step();
    } else {
        CHECK(!prctl(PR_SET_NAME, "the (hog)"));
        CHECK(!strcmp(words[1], "hog")
                  ? !hog(NULL)
                  : !pthread_create(&thread, NULL, hog, words[2]) && !pthread_join(thread, NULL));
    }
}
