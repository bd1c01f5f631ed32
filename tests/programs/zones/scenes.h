// A program is a list of scenes. `PROGRAM SCENE` plays one, and `PROGRAM SCENE dump` records it without a
// recorder, to capture.tick.
#include <tickline/tickline.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define REPEAT(count) for (int turn = 0; turn < (count); turn++)
#define HOOKED __attribute__((noipa))

static inline void nap(long ms) {
    struct timespec left = {0, ms * 1000000};
    while (nanosleep(&left, &left)) continue;
}

static inline pthread_t start(void *(*work)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static inline void join(pthread_t thread) {
    CHECK(pthread_join(thread, NULL) == 0);
}

static bool dumping;

static inline int play(int argc, char **argv, const char *names, void (*const *scenes)(void)) {
    CHECK(argc > 1);
    for (size_t size; size = strcspn(names, ","), size != strlen(argv[1]) || memcmp(names, argv[1], size);
         scenes++) {
        CHECK(names[size]);
        names += size + 2;
    }
    dumping = argc > 2;
    if (dumping) tickline_set_enabled(true);
    (*scenes)();
    if (dumping) CHECK(tickline_dump("capture.tick") == 0);
    return 0;
}

#define SCENES(...)                                                                                          \
    int main(int argc, char **argv) {                                                                        \
        static void (*const scenes[])(void) = {__VA_ARGS__};                                                 \
        return play(argc, argv, #__VA_ARGS__, scenes);                                                       \
    }
