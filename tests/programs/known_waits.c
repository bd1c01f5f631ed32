/* Writes a capture with known waits. In each of ten turns of 10 ms, the server is idle for 2 ms, then waits
 * 3 ms for a lock that the janitor holds, and 1 ms for a CPU. With an argument, it writes so many more
 * wakes. */
#include <stdlib.h>
#include <tickline/capture.h>

enum { PID = 1, SERVER = 1, JANITOR, MUTEX = 0x4040 };

static const uint64_t MS = 1000000;
static tickline_writer *writer;
static int failed;

#define ADD(KIND, thread, start, duration, ...)                                                              \
    (failed |=                                                                                               \
     tickline_writer_add(writer, &(tickline_record){sizeof(tickline_record), TICKLINE_RECORD_##KIND, PID,    \
                                                    thread, start, duration, __VA_ARGS__}))
#define IN_LIBC(name, from)                                                                                  \
    { .caller = &(from), .function = (name), .module = "libc.so.6" }

static const tickline_stack_frame top = {.function = "main"};
static const tickline_stack_frame get = {.caller = &top, .function = "cache_get"};
static const tickline_stack_frame evict = {.caller = &top, .function = "evict"};
static const tickline_stack_frame polling = IN_LIBC("epoll_wait", top);
static const tickline_stack_frame locking = IN_LIBC("pthread_mutex_lock", get);
static const tickline_stack_frame unlocking = IN_LIBC("pthread_mutex_unlock", evict);

static void add_turn(uint64_t start) {
    ADD(WAIT, SERVER, start, 2 * MS,
        .wait = {TICKLINE_WAIT_SOCKET, .flags = TICKLINE_WAIT_POLLS, .stack = &polling,
                 .name = "10.0.0.1:80"});
    ADD(OFF_CPU, SERVER, start, 2 * MS, .off_cpu.reason = TICKLINE_OFF_CPU_BLOCKED);
    ADD(WAIT, SERVER, start + 4 * MS, 4 * MS,
        .wait = {TICKLINE_WAIT_FUTEX, .stack = &locking, .key = MUTEX, .waker_pid = PID, .waker_tid = JANITOR,
                 .late_ns = MS});
    ADD(OFF_CPU, SERVER, start + 4 * MS, 4 * MS, .off_cpu.reason = TICKLINE_OFF_CPU_BLOCKED);
    ADD(WAKE, JANITOR, start + 7 * MS, MS,
        .wake = {TICKLINE_WAIT_FUTEX, 0, MUTEX, &unlocking, PID, SERVER, 3 * MS});
}

int main(int argc, char **argv) {
    if (tickline_writer_open("capture.tick", NULL, &writer)) return 1;
    ADD(THREAD, SERVER, 0, 0, .thread = {"server"});
    ADD(THREAD, JANITOR, 0, 0, .thread = {"janitor"});
    for (uint64_t turn = 0; turn < 10; turn++) add_turn(turn * 10 * MS);
    for (int i = argc > 1 ? atoi(argv[1]) : 0; i--;)
        ADD(WAKE, SERVER, 99 * MS + i, 1,
            .wake = {TICKLINE_WAIT_PIPE, .woken_pid = PID, .woken_tid = JANITOR});
    failed |= tickline_writer_finish(writer);
    tickline_writer_close(writer);
    return failed != 0;
}
