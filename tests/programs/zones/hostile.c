// Mistakes, and the places where a library is least safe to call.
#include "scenes.h"
#include <limits.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

static void stray_end(void) {
    TL_ZONE("around");
    REPEAT(3) TL_ZONE_END();
    nap(2);
    TL_ZONE_BEGIN("sound");
    TL_ZONE_END();
}

static void stray_task(void) {
    tickline_task task, never = {0};
    TL_TASK_BEGIN(&task, "task");
    TL_TASK_END(&task);
    TL_TASK_END(&task);
    TL_TASK_END(&never);
    TL_TASK_END(NULL);
    TL_TASK_BEGIN(NULL, "null");
    TL_TASK_BEGIN(&task, "never ended");
}

static void backwards(void) {
    uint64_t now = tickline_now();
    TL_ZONE_BETWEEN("reversed", now + 1000, now);
    TL_ZONE_BETWEEN("from before the capture", 0, now);
}

static void null_names(void) {
    const char *volatile none = NULL;
    TL_ZONE(none);
    TL_ZONE_BEGIN(none);
    TL_ZONE_END();
    TL_INSTANT(none);
    TL_COUNTER(none, 1);
    TL_VALUE(none, 1);
    TL_TEXT("text", none);
    TL_VALUES("array", none, 3);
    TL_MESSAGE(none);
    TL_THREAD_NAME(none);
    TL_FRAME_MARK_NAMED(none);
    CHECK(tickline_dump(none) < 0);
}

static void huge_names(void) {
    static char huge[1 << 20];
    memset(huge, 'x', sizeof huge - 1);
    TL_ZONE(huge);
    TL_TEXT("text", huge);
    TL_VALUES("array", (const int *)(const void *)huge, sizeof huge / sizeof(int));
    TL_MESSAGE(huge);
    TL_THREAD_NAME(huge);
}

static void endless_names(void) {
    char name[1000];
    REPEAT(100000) {
        snprintf(name, sizeof name, "%0900d", turn);
        TL_ZONE(name);
    }
}

static volatile sig_atomic_t signals;

static void on_timer(int number) {
    char name[] = {(char)('a' + signals % 26), (char)('a' + signals / 26 % 26), 0};
    TL_ZONE("handler");
    TL_ZONE_BEGIN(name);
    TL_VALUE("signal", number);
    TL_ZONE_END();
    signals++;
}

// Prints how many turns and signals there were.
static void storm(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART | SA_ONSTACK},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    int turns = 0;
    for (char name[] = "turn aa"; signals < 1000; turns++) {
        name[5] = (char)('a' + turns % 26);
        name[6] = (char)('a' + signals % 26);
        errno = EDOM;
        {
            TL_ZONE("outer");
            TL_ZONE_BEGIN(name);
            TL_COUNTER("turns", turns);
            TL_ZONE_END();
        }
        CHECK(errno == EDOM);
    }
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", turns, signals);
}

// The recorder stands still for long enough that events are dropped.
static void dropped_frames(void) {
    TL_FRAME_MARK();
    TL_FRAME_MARK();
    kill(getppid(), SIGSTOP);
    REPEAT(400000) TL_FRAME_MARK();
    nap(300);
    kill(getppid(), SIGCONT);
    REPEAT(100) {
        nap(2);
        TL_FRAME_MARK();
    }
}

static pthread_key_t key;

// Asks to run again, so its last round comes after every other destructor.
static void destructor(void *value) {
    TL_ZONE("destructor");
    pthread_setspecific(key, value);
}

static void *short_lived(void *early) {
    if (early) TL_INSTANT("early");
    pthread_setspecific(key, &key);
    return NULL;
}

static void last_destructors(void) {
    TL_ZONE("main");
    pthread_key_create(&key, destructor);
    REPEAT(500) join(start(short_lived, turn % 2 ? &key : NULL));
    printf("%d\n", PTHREAD_DESTRUCTOR_ITERATIONS);
}

static bool at_exit;

__attribute__((destructor(101))) static void after_main(void) {
    if (at_exit) {
        TL_ZONE("after main");
    }
}

static void exiting(void) {
    at_exit = true;
    TL_ZONE("exit");
    exit(0);
}

static void killed(void) {
    TL_ZONE("open");
    REPEAT(1000) {
        TL_ZONE("done");
    }
    raise(SIGKILL);
}

static _Atomic bool stopping;

static void *keep_busy(void *unused) {
    char name[32];
    for (int turn = 0; !stopping; turn++) {
        snprintf(name, sizeof name, "busy %d", turn % 5000);
        TL_ZONE(name);
    }
    return unused;
}

static void forks(void) {
    pthread_t busy = start(keep_busy, NULL);
    REPEAT(10) {
        pid_t child;
        {
            TL_ZONE("across");
            TL_ZONE_BEGIN("begun");
            child = fork();
            TL_ZONE_END();
        }
        if (!child) {
            { TL_ZONE("child"); }
            _exit(dumping && turn == 0 && tickline_dump("child.tick"));
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    stopping = true;
    join(busy);
}

SCENES(stray_end, stray_task, backwards, null_names, huge_names, endless_names, storm, dropped_frames,
       last_destructors, exiting, killed, forks)
