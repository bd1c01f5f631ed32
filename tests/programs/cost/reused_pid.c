/* Gives one pid to five children in turn, with no pause between. The nth writes n thousand bytes, and they
 * work for a short and a long time by turns. Ends with 77 if pids cannot be chosen. */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void work(int turn) {
    static char bytes[5000];
    if (write(open("/dev/null", O_WRONLY), bytes, 1000UL * turn) < 0) _exit(1);
    while (clock() < (turn % 2 ? 100 : 20000)) {
    }
    usleep(150000);
    _exit(0);
}

int main(void) {
    pid_t wanted = 500;
    for (int turn = 1; turn <= 5; turn++) {
        struct clone_args arguments = {
            .exit_signal = SIGCHLD, .set_tid = (unsigned long)&wanted, .set_tid_size = 1};
        long child = syscall(SYS_clone3, &arguments, sizeof arguments);
        if (child < 0) return 77;
        if (!child) work(turn);
        wait(NULL);
    }
}
