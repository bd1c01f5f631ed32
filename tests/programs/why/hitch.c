/* Frames go on until the input ends. A "hitch" sleeps for 90 ms, or with an argument is in the kernel for a
 * while as that file, which stands for /proc/stat, comes to say that the host took the time. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <tickline/tickline.h>
#include <time.h>
#include <unistd.h>

static void write_steal(const char *path, int ticks) {
    char text[1 << 16];
    int size = sprintf(text, "cpu  0 0 0 0 0 0 0 %08d 0 0\n", ticks);
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        size += sprintf(text + size, "cpu%d 0 0 0 0 0 0 0 %08d 0 0\n", cpu, ticks);
    int fd = open(path, O_WRONLY);
    if (write(fd, text, (size_t)size) != size) _exit(1);
    close(fd);
}

static void hitch(const char *stat) {
    TL_ZONE("hitch");
    if (!stat) {
        usleep(90000);
        return;
    }
    enum { SIZE = 64 << 20 };
    int zeros = open("/dev/zero", O_RDONLY);
    char *room = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(room, SIZE, MADV_NOHUGEPAGE);
    write_steal(stat, 1000);
    if (read(zeros, room, SIZE) != SIZE) _exit(1);
}

int main(int argc, char **argv) {
    if (argc > 1) write_steal(argv[1], 1);
    for (int frame = 0; frame <= 20 || !poll(&(struct pollfd){.events = POLLIN}, 1, 0); frame++) {
        TL_ZONE("update");
        usleep(4000);
        if (frame == 20) hitch(argv[1]);
    }
}
