/* Ends at once, having touched a few pages. */
// build: -static -nostartfiles -Wl,-e,leave
#include <unistd.h>

void leave(void) {
    _exit(0);
}
