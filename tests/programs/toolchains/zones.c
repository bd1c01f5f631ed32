// For each line, makes tail calls with zones around them, before them and within them.
#include <stdio.h>
#include <tickline/tickline.h>
#include <unistd.h>

__attribute__((noipa)) void prepare(void) {}

__attribute__((noipa)) int sleep_in_zone(unsigned us) {
    TL_ZONE("within");
    return usleep(us);
}

__attribute__((noipa)) void prepare_in_zone(void) {
    TL_ZONE("before");
    prepare();
}

__attribute__((noipa)) int to_sleep(unsigned us) {
    prepare_in_zone();
    return sleep_in_zone(us);
}

int main(void) {
    char line[16];
    setlinebuf(stdout);
    for (puts("ready"); fgets(line, sizeof line, stdin); puts("ok"))
        for (int i = 0; i < 20; i++) {
            TL_ZONE("order");
            to_sleep(1000);
        }
}
