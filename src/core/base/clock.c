#include "core/base/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool tl_system_clock_read(clockid_t id, uint64_t *ns) {
    struct timespec now;
    if (clock_gettime(id, &now)) return false;
    *ns = (uint64_t)now.tv_sec * TL_NS_PER_S + (uint64_t)now.tv_nsec;
    return true;
}

uint64_t tl_monotonic_ns(void) {
    uint64_t ns = 0;
    tl_system_clock_read(CLOCK_MONOTONIC, &ns);
    return ns;
}

enum tl_clock tl_clock_choose(void) {
    const char *wanted = getenv("TICKLINE_CLOCK");
    if (wanted && strcmp(wanted, "monotonic") == 0) return TL_CLOCK_MONOTONIC;
    if (!TL_CYCLES_CLOCK_SOURCE[0]) return TL_CLOCK_CYCLES;

    char source[32] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return TL_CLOCK_MONOTONIC;
    ssize_t size = read(fd, source, sizeof source - 1);
    close(fd);
    return size > 0 && strcmp(source, TL_CYCLES_CLOCK_SOURCE "\n") == 0 ? TL_CLOCK_CYCLES
                                                                        : TL_CLOCK_MONOTONIC;
}

struct tl_clock_point tl_clock_calibrate(enum tl_clock clock) {
    struct tl_clock_point best = {0};
    uint64_t narrowest = UINT64_MAX;
    /* An interrupt between the reads would skew the point, so keep the tightest of a few tries. */
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t before = tl_clock_read(clock);
        uint64_t now = tl_monotonic_ns();
        uint64_t width = tl_clock_read(clock) - before;
        if (width >= narrowest) continue;
        narrowest = width;
        best = (struct tl_clock_point){clock == TL_CLOCK_CYCLES ? before + width / 2 : now, now};
    }
    return best;
}
