#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline long peak_kilobytes(pid_t pid) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE *status = fopen(text, "r");
    if (!status) exit(1);
    while (fgets(text, sizeof text, status) && strncmp(text, "VmHWM:", 6) != 0) continue;
    fclose(status);
    return strtol(text + 6, NULL, 10);
}
