// Waits on futexes, within a process and between processes, and on the kernel's own locks. See cases.h.
// build: -fno-optimize-sibling-calls
#include "cases.h"

#include <malloc.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>

static pthread_mutex_t own_mutex = PTHREAD_MUTEX_INITIALIZER, *mutex = &own_mutex;
static pthread_cond_t own_condition = PTHREAD_COND_INITIALIZER, *condition = &own_condition;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static sem_t own_semaphore, *semaphore = &own_semaphore;
static FILE *stream;
static int ipc;

static void hold_in_thread(void (*hold)(void)) {
    in_thread(CULPRIT, hold), await(&board->is_held);
}
static void hold_in_process(void (*hold)(void)) {
    in_process(CULPRIT, hold), await(&board->is_held);
}

// Mutexes

static void hold_mutex(void) {
    pthread_mutex_lock(mutex), slow_work(), pthread_mutex_unlock(mutex);
}
static void take_mutex(void) {
    pthread_mutex_lock(mutex), pthread_mutex_unlock(mutex);
}

static void make_mutex(int (*set)(pthread_mutexattr_t *, int), int value) {
    pthread_mutexattr_t attributes;
    CHECK(!pthread_mutexattr_init(&attributes) && !set(&attributes, value));
    CHECK(!pthread_mutex_init(mutex, &attributes));
}

static void share_mutex(void) {
    mutex = &board->mutex;
    make_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
}

static void plant_mutex(void) {
    hold_in_thread(hold_mutex);
}
static void plant_pi_mutex(void) {
    make_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT), plant_mutex();
}
static void plant_robust_mutex(void) {
    make_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST), plant_mutex();
}
static void plant_forked_mutex(void) {
    share_mutex(), hold_in_process(hold_mutex);
}
static void plant_convoy(void) {
    plant_mutex(), in_thread(INNOCENT, take_mutex), usleep(2000);
}

// Another process hands a private mutex at the same address from thread to thread.
static void *contend(void *unused) {
    while (!board->is_over) pthread_mutex_lock(mutex), usleep(500), pthread_mutex_unlock(mutex), usleep(100);
    return unused;
}

static void contend_in_two_threads(void) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, contend, NULL));
    contend(NULL);
}

static void plant_twin_mutex(void) {
    in_process(BYSTANDER, contend_in_two_threads), plant_mutex();
}

FUNCTION void build_report(long rows) {
    hold_mutex(), sink = sink + rows;
}
FUNCTION void serve(const char *path) {
    if (path[1] == 'a') build_report(7);
}
static void serve_three(void) {
    serve("/before"), serve("/admin/report"), serve("/later");
}
static void plant_request(void) {
    hold_in_thread(serve_three);
}

// Read-write locks. The bystander is a reader too, and leaves first.

static void hold_for_writing(void) {
    pthread_rwlock_wrlock(&rwlock), slow_work(), pthread_rwlock_unlock(&rwlock);
}
static void hold_for_reading(void) {
    pthread_rwlock_rdlock(&rwlock), slow_work(), pthread_rwlock_unlock(&rwlock);
}

static void read_briefly(void) {
    pthread_rwlock_rdlock(&rwlock), await(&board->has_begun), pthread_rwlock_unlock(&rwlock);
}

static void plant_writer(void) {
    hold_in_thread(hold_for_writing);
}
static void plant_readers(void) {
    in_thread(BYSTANDER, read_briefly), hold_in_thread(hold_for_reading);
}
static void take_for_reading(void) {
    pthread_rwlock_rdlock(&rwlock);
}
static void take_for_writing(void) {
    pthread_rwlock_wrlock(&rwlock);
}

// Conditions. The bystander signals too early, so the victim waits again.

static void signal_early(void) {
    await(&board->has_begun), take_mutex(), pthread_cond_broadcast(condition);
    board->was_misled = 1;
}

static void work_then_signal(void) {
    await(&board->was_misled), slow_work();
    pthread_mutex_lock(mutex), board->is_held = 2, pthread_cond_signal(condition),
                               pthread_mutex_unlock(mutex);
}

static void plant_condition(void) {
    in_thread(BYSTANDER, signal_early), in_thread(CULPRIT, work_then_signal);
}

static void plant_forked_condition(void) {
    pthread_condattr_t shared;
    CHECK(!pthread_condattr_init(&shared) && !pthread_condattr_setpshared(&shared, PTHREAD_PROCESS_SHARED));
    CHECK(!pthread_cond_init(condition = &board->condition, &shared));
    share_mutex(), in_process(BYSTANDER, signal_early), in_process(CULPRIT, work_then_signal);
}

static void await_condition(void) {
    pthread_mutex_lock(mutex);
    while (board->is_held != 2) pthread_cond_wait(condition, mutex);
    pthread_mutex_unlock(mutex);
}

// Semaphores, barriers and once

static void work_then_post(void) {
    slow_work(), sem_post(semaphore);
}
static void await_semaphore(void) {
    CHECK(!sem_wait(semaphore));
}
static void plant_semaphore(void) {
    sem_init(semaphore, 0, 0), in_thread(CULPRIT, work_then_post);
}

static void plant_forked_semaphore(void) {
    sem_init(semaphore = &board->semaphore, 1, 0), in_process(CULPRIT, work_then_post);
}

static const char *semaphore_name(void) {
    static char name[40];
    snprintf(name, sizeof name, "/stalls-%d", board->threads[VICTIM]);
    return name;
}

static void open_semaphore(void) {
    semaphore = sem_open(semaphore_name(), O_CREAT, 0600, 0);
    CHECK(semaphore != SEM_FAILED);
}

static void plant_named_semaphore(void) {
    open_semaphore(), in_process(CULPRIT, work_then_post), sem_unlink(semaphore_name());
}

static void run_mutex_holder(void) {
    execl(own_path, own_path, "--mutex", NULL);
}
static void run_poster(void) {
    execl(own_path, own_path, "--semaphore", NULL);
}
static void plant_mutex_in_a_program(void) {
    share_mutex(), hold_in_process(run_mutex_holder);
}

static void plant_semaphore_in_a_program(void) {
    open_semaphore(), hold_in_process(run_poster), sem_unlink(semaphore_name());
}

static void arrive(void) {
    pthread_barrier_wait(&barrier);
}
static void arrive_early(void) {
    await(&board->has_begun), arrive();
}
static void arrive_late(void) {
    slow_work(), arrive();
}

static void plant_barrier(void) {
    pthread_barrier_init(&barrier, NULL, 3), in_thread(BYSTANDER, arrive_early),
        in_thread(CULPRIT, arrive_late);
}

static void initialise(void) {
    pthread_once(&once, slow_work);
}
static void plant_once(void) {
    hold_in_thread(initialise);
}

// The C library's own locks

static void hold_stream(void) {
    flockfile(stream), slow_work(), funlockfile(stream);
}
static void plant_stdio(void) {
    CHECK(stream = fopen("/dev/null", "w")), hold_in_thread(hold_stream);
}
static void print(void) {
    fprintf(stream, "%lu\n", sink);
}

static ssize_t write_slowly(void *unused, const char *bytes, size_t size) {
    (void)unused, (void)bytes;
    if (!board->is_held) slow_work();
    return (ssize_t)size;
}

// malloc_stats() writes to stderr while it holds the lock of the first thread's arena.
static void hold_arena(void) {
    CHECK(stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
    setvbuf(stream, NULL, _IONBF, 0);
    FILE *usual = stderr;
    stderr = stream, malloc_stats(), stderr = usual;
}

static void plant_malloc(void) {
    hold_in_thread(hold_arena);
}
static void allocate(void) {
    sink = (unsigned long)malloc(50000);
}

// File locks. The bystander locks and unlocks another file, or other bytes of the same one.

static int open_lock(const char *path) {
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0);
    return fd;
}

static int flocked(const char *path) {
    int fd = open_lock(path);
    CHECK(!flock(fd, LOCK_EX));
    return fd;
}

static void hold_flock(void) {
    int fd = flocked("lock");
    slow_work(), flock(fd, LOCK_UN);
}
static void hold_flock_until_close(void) {
    int fd = flocked("lock");
    slow_work(), close(fd);
}
static void hold_flock_until_exit(void) {
    flocked("lock"), slow_work(), _exit(0);
}
static void flock_another(void) {
    while (!board->is_over) close(flocked("another")), usleep(1000);
}
static void plant_flock(void) {
    in_process(BYSTANDER, flock_another), hold_in_process(hold_flock);
}
static void plant_flock_closed(void) {
    in_process(BYSTANDER, flock_another), hold_in_process(hold_flock_until_close);
}
static void plant_flock_left(void) {
    in_process(BYSTANDER, flock_another), hold_in_process(hold_flock_until_exit);
}
static void take_flock(void) {
    flocked("lock");
}

static int lock_command = F_SETLKW;

static int lock_byte(int fd, short type, off_t byte) {
    CHECK(!fcntl(fd, lock_command, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}));
    return fd;
}

static void hold_byte(void) {
    int fd = lock_byte(open_lock("lock"), F_WRLCK, 0);
    slow_work(), lock_byte(fd, F_UNLCK, 0);
}

static void lock_another_byte(void) {
    for (int fd = open_lock("lock"); !board->is_over; usleep(1000))
        lock_byte(fd, F_WRLCK, 9), lock_byte(fd, F_UNLCK, 9);
}

static void plant_fcntl(void) {
    in_process(BYSTANDER, lock_another_byte), hold_in_process(hold_byte);
}
static void plant_ofd(void) {
    lock_command = F_OFD_SETLKW, in_thread(BYSTANDER, lock_another_byte), hold_in_thread(hold_byte);
}
static void take_byte(void) {
    lock_byte(open_lock("lock"), F_WRLCK, 0);
}

// System V

static struct {
    long type;
    char text;
} message = {1, 'x'};

static void add(short amount) {
    CHECK(!semop(ipc, &(struct sembuf){.sem_op = amount}, 1));
}
static void work_then_add(void) {
    slow_work(), add(1);
}
static void plant_semop(void) {
    CHECK((ipc = semget(IPC_PRIVATE, 1, 0600)) >= 0), in_process(CULPRIT, work_then_add);
}
static void subtract(void) {
    add(-1), semctl(ipc, 0, IPC_RMID);
}
static void work_then_send(void) {
    slow_work(), CHECK(!msgsnd(ipc, &message, 1, 0));
}
static void plant_queue(void) {
    CHECK((ipc = msgget(IPC_PRIVATE, 0600)) >= 0), in_process(CULPRIT, work_then_send);
}
static void receive(void) {
    CHECK(msgrcv(ipc, &message, 1, 0, 0) == 1), msgctl(ipc, IPC_RMID, NULL);
}

static const struct stall stalls[] = {
    {"mutex", plant_mutex, take_mutex},
    {"pi-mutex", plant_pi_mutex, take_mutex},
    {"robust-mutex", plant_robust_mutex, take_mutex},
    {"forked-mutex", plant_forked_mutex, take_mutex},
    {"mutex-in-another-program", plant_mutex_in_a_program, take_mutex},
    {"twin-mutex", plant_twin_mutex, take_mutex},
    {"convoy", plant_convoy, take_mutex},
    {"request", plant_request, take_mutex},
    {"reader-behind-writer", plant_writer, take_for_reading},
    {"writer-behind-writer", plant_writer, take_for_writing},
    {"writer-behind-readers", plant_readers, take_for_writing},
    {"condition", plant_condition, await_condition},
    {"forked-condition", plant_forked_condition, await_condition},
    {"semaphore", plant_semaphore, await_semaphore},
    {"forked-semaphore", plant_forked_semaphore, await_semaphore},
    {"named-semaphore", plant_named_semaphore, await_semaphore},
    {"semaphore-in-another-program", plant_semaphore_in_a_program, await_semaphore},
    {"barrier", plant_barrier, arrive},
    {"once", plant_once, initialise},
    {"stdio", plant_stdio, print},
    {"malloc", plant_malloc, allocate},
    {"flock", plant_flock, take_flock},
    {"flock-closed", plant_flock_closed, take_flock},
    {"flock-left", plant_flock_left, take_flock},
    {"fcntl", plant_fcntl, take_byte},
    {"ofd", plant_ofd, take_byte},
    {"semop", plant_semop, subtract},
    {"msgrcv", plant_queue, receive},
};
PLANT_FROM(stalls)

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] != '-') return run_cases(argv);
    // This moves the shared memory to another address, even where addresses are not randomised.
    CHECK(mmap(NULL, 1 << 24, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    map_board(), map_board();
    mutex = &board->mutex;
    if (!strcmp(argv[1], "--mutex"))
        hold_mutex();
    else
        open_semaphore(), work_then_post();
    await(&board->is_over);
}
