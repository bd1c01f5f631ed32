// Runs the cases that the command line names, each in a process of its own. A case makes some usual calls of
// handle() and a slow one, whose argument is its name. Then it prints its name and the thread of each role.
// The program that includes this defines plant(), which sets a case up, and suffer(), its slow part.
//
// Unrelated threads contend for their own lock and wake each other all the while. With BUSY=N there are N
// such pairs, and they never rest. With PAUSE=1 a planted case says "ready" and waits for a line, and
// for another before it ends.
#define _GNU_SOURCE 1
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef ZONES
#include <tickline/tickline.h>
#endif

#define FUNCTION __attribute__((noipa))
#define CHECK(holds) ((holds) ? (void)0 : (perror(#holds), _exit(99)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// A sleep is longer than work, as a loaded machine stretches only work.
enum { WORK_US = 45000, SLEEP_US = 80000, USUAL_CALLS = 20, MOST_ACTORS = 16 };

// The victim is slow because of the culprit, perhaps by way of middles. An innocent only hands something on.
enum role { VICTIM, MIDDLE, SECOND_MIDDLE, THIRD_MIDDLE, CULPRIT, INNOCENT, BYSTANDER, ROLES };
static const char *const role_names[] = {"victim",  "middle",   "middle2",  "middle3",
                                         "culprit", "innocent", "bystander"};

// Actors keep in step by polling this, so that the only wakes between them are those under test. It is a
// mapped file, which a program that they run can map too.
static struct board {
    volatile int threads[ROLES];
    volatile int is_held, has_begun, was_misled, is_over;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    sem_t semaphore;
} * board;

static const char *own_path;
static volatile unsigned long sink;
static pid_t children[MOST_ACTORS];
static int child_count;
static long queued_ns;

static void plant(const char *name);
static void suffer(void);

// These two are macros, as samples would name an inlined function and not the one that uses it.
#define clock_us(clock)                                                                                      \
    ({                                                                                                       \
        struct timespec now;                                                                                 \
        clock_gettime(clock, &now);                                                                          \
        now.tv_sec * 1000000 + now.tv_nsec / 1000;                                                           \
    })
#define SPIN(us)                                                                                             \
    for (long until = clock_us(CLOCK_MONOTONIC) + (us); clock_us(CLOCK_MONOTONIC) < until;)                  \
        for (volatile int i = 0; i < 30000;) i = i + 1

static inline void await(const volatile int *flag) {
    while (!*flag) usleep(200);
}

// The root of most chains. It starts once the slow call has, however late the machine lets that be.
FUNCTION void slow_work(void) {
    board->is_held = 1;
    await(&board->has_begun);
    // A thread that reads its CPU time may be preempted for it. If it did so often, a busy machine would
    // never let it run into a tick, at which timers take their samples.
    for (long end = clock_us(CLOCK_THREAD_CPUTIME_ID) + WORK_US; clock_us(CLOCK_THREAD_CPUTIME_ID) < end;)
        SPIN(5000);
}

FUNCTION void other_work(long us) {
    SPIN(us);
}

static inline void take_role(enum role role) {
    pthread_setname_np(pthread_self(), role_names[role]);
    board->threads[role] = gettid();
}

struct actor {
    enum role role;
    void (*act)(void);
};

// An actor stays after its act, so that its end is not what wakes the victim.
static inline void *run_actor(void *data) {
    const struct actor *actor = (const struct actor *)data;
    take_role(actor->role);
    actor->act();
    while (!board->is_over) usleep(2000);
    return NULL;
}

static inline pthread_t in_thread(enum role role, void (*act)(void)) {
    static struct actor actors[ROLES];
    actors[role].role = role, actors[role].act = act;
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run_actor, &actors[role]));
    await(&board->threads[role]);
    return thread;
}

static inline pid_t in_process(enum role role, void (*act)(void)) {
    struct actor actor = {role, act};
    pid_t child = fork();
    CHECK(child >= 0);
    if (!child) run_actor(&actor), _exit(0);
    await(&board->threads[role]);
    return children[child_count++] = child;
}

struct chatter {
    pthread_mutex_t lock;
    int ends[2], rests;
};

static void chat(struct chatter *chatter) {
    pthread_mutex_lock(&chatter->lock);
    other_work(100);
    pthread_mutex_unlock(&chatter->lock);
}

static void *talk(void *data) {
    struct chatter *chatter = (struct chatter *)data;
    while (write(chatter->ends[1], "x", 1) == 1) {
        chat(chatter);
        if (chatter->rests) usleep(2000);
    }
    return NULL;
}

static void *hear(void *data) {
    struct chatter *chatter = (struct chatter *)data;
    for (char bytes[64]; read(chatter->ends[0], bytes, sizeof bytes) > 0;) chat(chatter);
    return NULL;
}

static void start_chatter(void) {
    static struct chatter chatters[MOST_ACTORS];
    const char *busy = getenv("BUSY");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (int i = 0; i < (busy ? atoi(busy) : 1) && i < MOST_ACTORS; i++) {
        pthread_t thread;
        chatters[i].rests = !busy;
        CHECK(!pthread_mutex_init(&chatters[i].lock, NULL) && !pipe2(chatters[i].ends, O_CLOEXEC));
        CHECK(!pthread_create(&thread, NULL, talk, &chatters[i]));
        CHECK(!pthread_create(&thread, NULL, hear, &chatters[i]));
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// Returns the victim's time in the run queue, if the case has measured it.
FUNCTION long handle(const char *name) {
#ifdef ZONES
    TL_ZONE("request");
    TL_VALUE("planted", *name ? 1 : 0);
#endif
    for (volatile int i = 0; i < 3000;) i = i + 1;
    if (*name) board->has_begun = 1, suffer();
    return queued_ns;
}

static void await_line(void) {
    char line[20];
    CHECK(fgets(line, sizeof line, stdin));
}

static void run_case(const char *name) {
    take_role(VICTIM);
    start_chatter();
    plant(name);
    if (getenv("PAUSE")) puts("ready"), fflush(stdout), await_line();
    for (int i = 0; i < USUAL_CALLS; i++) handle("");
    handle(name);
    printf("%s", name);
    for (int role = 0; role < ROLES; role++)
        if (board->threads[role]) printf(" %s=%d", role_names[role], board->threads[role]);
    puts("");
    if (getenv("PAUSE")) fflush(stdout), await_line();
    board->is_over = 1;
    while (child_count) waitpid(children[--child_count], NULL, 0);
    exit(0);
}

static void map_board(void) {
    int fd = open("board", O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0 && !ftruncate(fd, sizeof *board));
    board = (struct board *)mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(board != MAP_FAILED && !close(fd));
}

static int run_cases(char **words) {
    own_path = *words++;
    map_board();
    for (; *words; words++) {
        memset((void *)board, 0, sizeof *board);
        int status;
        pid_t child = fork();
        if (!child) run_case(*words);
        CHECK(waitpid(child, &status, 0) == child);
        if (status) return fprintf(stderr, "%s ended with %#x\n", *words, status), 1;
    }
    return 0;
}

// For a program whose cases are the rows of a table.
struct stall {
    const char *name;
    void (*plant)(void), (*suffer)(void);
};

#define PLANT_FROM(table)                                                                                    \
    static const struct stall *chosen;                                                                       \
    static void plant(const char *name) {                                                                    \
        for (size_t i = 0; i < COUNT(table); i++)                                                            \
            if (!strcmp(name, (table)[i].name)) chosen = &(table)[i];                                        \
        CHECK(chosen);                                                                                       \
        chosen->plant();                                                                                     \
    }                                                                                                        \
    FUNCTION static void suffer(void) {                                                                      \
        chosen->suffer();                                                                                    \
    }
