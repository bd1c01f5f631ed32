/* Begins a fork, which stays under way until an order comes. Ends with 77 if userfaultfd may not hold it up.
 */
#define _GNU_SOURCE
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ends[2];

/* Without the C library's locks, which the other thread needs meanwhile. */
static void *fork_slowly(void *unused) {
    if (_Fork()) return unused;
    pid_t own = getpid();
    if (write(ends[1], &own, sizeof own) > 0) pause();
    _exit(1);
}

int main(void) {
    int faults = (int)syscall(SYS_userfaultfd, 0), child = 0;
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_FORK, 0}) || pipe(ends) ||
        ioctl(faults, UFFDIO_REGISTER,
              &(struct uffdio_register){{(unsigned long)page, 4096}, UFFDIO_REGISTER_MODE_MISSING, 0}))
        return 77;
    setlinebuf(stdout);
    pthread_create(&thread, NULL, fork_slowly, NULL);
    usleep(100000);
    puts("ready");
    if (getchar() < 0 || read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) < 0 ||
        read(ends[0], &child, sizeof child) < 0)
        return 1;
    printf("%d\n", child);
    return pause();
}
