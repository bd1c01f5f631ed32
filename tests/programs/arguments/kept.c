// Calls whose arguments and results are known.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noipa))

struct user {
    char initials[4];
    const char *name;
    struct {
        short id;
    };
    int level : 5;
    unsigned flags : 3;
};

struct request {
    double weight;
    struct user *user;
    struct user owner;
};

APART int handle(const struct request *request, int code, const char *path, float share, bool urgent) {
    __asm__ volatile("" : : "r"(request) : "memory"); // or its caller need not fill it
    if (code == -7) usleep(3000);
    return code + (int)share + urgent + (request == NULL) + (path == NULL);
}

APART double many(long a, long b, long c, long d, long e, long f, long seventh, double real, char eighth) {
    return real + (double)(a + b + c + d + e + f + seventh + eighth);
}

APART const char *lookup(int which) {
    return which ? "odd" : "even";
}

APART const char *forward(int number) {
    return lookup(number % 2);
}

APART int peek(const char *text) {
    return text != NULL;
}

APART long factorial(long n) {
    volatile long kept = n;
    return n > 1 ? factorial(n - 1) * kept : 1;
}

static __attribute__((noinline)) long scale(long factor, long number) {
    return number * factor + number / (factor + number % 3) + getpid() % 1;
}

// Past the first calls, after which pointers are only checked before they are followed.
static void peek_at_bad_pointers(void) {
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', 8192);
    memcpy(pages + 4092, "end", 4);
    mprotect(pages + 4096, 4096, PROT_NONE);
    for (int i = 0; i < 200; i++) peek(pages + 4092);
    peek(pages);
    pages[4095] = '!';
    peek(pages + 4092);
    munmap(pages, 8192);
    peek(pages);
    peek(NULL);
    peek((char *)-1);
}

int main(int argc, char **argv) {
    (void)argv;
    struct user user = {"AL", "Ada", {1815}, -3, 5};
    struct request request = {2.5, &user, {"CB", "Charles", {1791}, 9, 1}};
    long sum = 0;
    for (int i = 0; i < 10; i++)
        sum += handle(&request, i == 4 ? -7 : 200, i % 2 ? "/odd" : "/even", 0.5F, true);
    sum += (long)many(1, 2, 3, 4, 5, 6, 77, 1.25, 8);
    for (int i = 0; i < 5; i++) sum += *forward(i) + scale(3, argc + i);
    sum += factorial(4);
    peek_at_bad_pointers();
    printf("%ld\n", sum);
}
