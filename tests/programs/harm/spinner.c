// Uses 3 ms of CPU time.
#include <time.h>

__attribute__((noipa)) void spin(void) {
    for (clock_t start = clock(); clock() - start <= 3 * CLOCKS_PER_SEC / 1000;)
        for (volatile int i = 0; i < 10000; i++) continue;
}

int main(void) {
    spin();
    return 0;
}
