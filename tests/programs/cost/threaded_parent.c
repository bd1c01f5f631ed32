/* A thread writes 1,000 bytes and ends, children write a million each, and the main thread writes 30. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *write_bytes(void *count) {
    static char bytes[1000000];
    if (write(open("/dev/null", O_WRONLY), bytes, (size_t)count) < 0) _exit(1);
    usleep(150000);
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_bytes, (void *)1000);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; i++) {
        if (!fork()) _exit(write_bytes((void *)1000000) != NULL);
        wait(NULL);
    }
    write_bytes((void *)30);
}
