#include "recorder/system/thread_name.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool tl_read_thread_name(uint32_t pid, uint32_t tid, char name[TL_NAME_SIZE]) {
    memset(name, 0, TL_NAME_SIZE);
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/comm", pid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t size = read(fd, name, TL_NAME_SIZE);
    close(fd);
    if (size > 0) name[size - 1] = '\0';
    return size > 0;
}
