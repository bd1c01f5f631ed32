// Two threads that use Sysprof's collector. With "orphan" it kills the recorder first.
// build: -lsysprof-capture-4
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sysprof-4/sysprof-capture.h>
#include <unistd.h>

static void *work(void *name) {
    SysprofCaptureCounter counter = {"Demo", .id = sysprof_collector_request_counters(1)};
    strcpy(counter.name, name);
    sysprof_collector_define_counters(&counter, 1);
    unsigned id = counter.id;
    for (int i = 1; i <= 1000; i++) {
        sysprof_collector_mark(SYSPROF_CAPTURE_CURRENT_TIME - 1000, 1000, "demo", name, "");
        sysprof_collector_set_counters(&id, &(SysprofCaptureCounterValue){.v64 = i}, 1);
    }
    sysprof_collector_log(16, "demo", name);
    return NULL;
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "orphan") == 0) {
        usleep(100000);
        kill(getppid(), SIGKILL);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, "second");
    work("first");
    pthread_join(thread, NULL);
    puts("done");
}
