// Threads that call tiny functions very often, also by tail calls, within a few slow ones.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))

// Aligned, as a jump that straddles two cache lines has to stay.
APART __attribute__((aligned(16))) unsigned long tiny(unsigned long x) {
    return x * 1000003 + 7;
}

APART unsigned long branchy(unsigned long x) {
    if (x % 3 == 0) return x;
    return x % 2 ? tiny(x) : x + 1;
}

APART unsigned long ends_in_tiny(unsigned long x) {
    return tiny(x + 1);
}

APART unsigned long request(unsigned long x) {
    for (int i = 0; i < 200000; i++) x = branchy(tiny(x) >> 1);
    return x;
}

static void *serve(void *sum) {
    for (int i = 0; i < 40; i++) {
        *(unsigned long *)sum = ends_in_tiny(request(*(unsigned long *)sum));
        usleep(2000);
    }
    return NULL;
}

static int starts_as_in_file(const char *code) {
    extern const char __ehdr_start[];
    char bytes[4];
    return pread(open("/proc/self/exe", O_RDONLY), bytes, sizeof bytes, code - __ehdr_start) ==
               sizeof bytes &&
           !memcmp(bytes, code, sizeof bytes);
}

int main(void) {
    pthread_t threads[3];
    unsigned long sums[3] = {1, 2, 3};
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, serve, &sums[i]);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    printf("%lu %lu %lu\n", sums[0], sums[1], sums[2]);
    return !starts_as_in_file((const char *)tiny);
}
