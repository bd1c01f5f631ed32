/* A server with one slow request, whose cause lies two threads away, for the README. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

/* What a larger program would have in separate files. */
#define APART __attribute__((noinline))

enum { REQUESTS = 50000, UNLUCKY_REQUEST = 31415, PRODUCTS = 20000 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, index_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned prices[PRODUCTS], cached[PRODUCTS], ranks[PRODUCTS];
/* Makes the three threads meet in every run, as they would by chance in a real server. */
static sem_t has_lock;

APART unsigned cache_get(int product) {
    pthread_mutex_lock(&cache_lock);
    if (!cached[product]) cached[product] = prices[product];
    unsigned price = cached[product];
    pthread_mutex_unlock(&cache_lock);
    return price;
}

APART unsigned handle_request(int id) {
    unsigned total = 0;
    for (int item = 0; item < 100; item++) total += cache_get((id + item) % PRODUCTS);
    return total;
}

/* Compares every product with every other. */
APART void rebuild_index(void) {
    for (int a = 0; a < PRODUCTS; a++)
        for (int b = 0; b < PRODUCTS; b++) ranks[a] += prices[b] < prices[a];
}

static void *indexer(void *unused) {
    pthread_setname_np(pthread_self(), "indexer");
    pthread_mutex_lock(&index_lock);
    sem_post(&has_lock);
    rebuild_index();
    pthread_mutex_unlock(&index_lock);
    return unused;
}

/* Drops the cheaper half from the cache. */
APART int evict(void) {
    int count = 0;
    pthread_mutex_lock(&index_lock);
    for (int product = 0; product < PRODUCTS; product++)
        if (ranks[product] < PRODUCTS / 2) cached[product] = 0, count++;
    pthread_mutex_unlock(&index_lock);
    return count;
}

static void *janitor(void *evicted) {
    pthread_setname_np(pthread_self(), "janitor");
    pthread_mutex_lock(&cache_lock);
    sem_post(&has_lock);
    *(int *)evicted = evict();
    pthread_mutex_unlock(&cache_lock);
    return NULL;
}

static void start(void *(*chore)(void *), void *data) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, chore, data)) exit(EXIT_FAILURE);
    pthread_detach(thread);
    sem_wait(&has_lock);
}

int main(void) {
    pthread_setname_np(pthread_self(), "server");
    sem_init(&has_lock, 0, 0);
    for (int i = 0; i < PRODUCTS; i++) prices[i] = (unsigned)i * 7919 % 9973;
    unsigned total = 0;
    int evicted = 0;
    for (int id = 1; id <= REQUESTS; id++) {
        if (id == UNLUCKY_REQUEST) start(indexer, NULL), start(janitor, &evicted);
        total += handle_request(id);
    }
    printf("served %d requests, for %u cents, and evicted %d products\n", REQUESTS, total, evicted);
    return EXIT_SUCCESS;
}
