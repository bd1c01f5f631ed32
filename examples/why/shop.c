/* A server's request loop with two rare stalls in it, for docs/why.md. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a larger program would have in separate files. */
#define APART __attribute__((noinline))

enum { REQUESTS = 100000, PRODUCTS = 12000 };

static unsigned prices[PRODUCTS];

APART unsigned look_up(int product) {
    return prices[product % PRODUCTS];
}

/* Compares every product with every other. */
APART unsigned find_duplicates(void) {
    unsigned duplicates = 0;
    for (int a = 0; a < PRODUCTS; a++)
        for (int b = 0; b < a; b++) duplicates += prices[a] == prices[b];
    return duplicates;
}

APART unsigned retry_payment(void) {
    return (unsigned)usleep(80000) + 1;
}

APART unsigned handle_request(int id, const char *path) {
    unsigned total = 0;
    for (int item = 0; item < 200; item++) total += look_up(id + item);
    if (path[1] == 'a') total += find_duplicates();
    if (path[1] == 'c') total += retry_payment();
    return total;
}

int main(void) {
    for (int i = 0; i < PRODUCTS; i++) prices[i] = (unsigned)i * 7919 % 9973;
    unsigned total = 0;
    for (int id = 1; id <= REQUESTS; id++)
        total += handle_request(id, id == 73301 ? "/checkout" : id % 40000 ? "/product" : "/admin/report");
    printf("served %d requests, for %u cents\n", REQUESTS, total);
    return EXIT_SUCCESS;
}
