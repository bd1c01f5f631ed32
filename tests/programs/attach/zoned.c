/* Places zones when its input tells it to. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tickline/tickline.h>

__attribute__((noipa)) static void hooked(void) {
    TL_ZONE("inner");
}

static void work(void) {
    for (int i = 0; i < 1000; i++) {
        TL_ZONE("outer");
        hooked();
    }
}

static void *storm(void *unused) {
    for (;;) {
        TL_ZONE("storm");
        for (volatile int i = 0; i < 500; i++) {
        }
    }
    return unused;
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    TL_THREAD_NAME("named early");
    char order[64];
    for (puts("ready"); fgets(order, sizeof order, stdin); puts(tickline_is_enabled() ? "on" : "off")) {
        if (!strcmp(order, "work\n")) work();
        if (!strcmp(order, "keep\n")) tickline_set_enabled(true);
        if (!strcmp(order, "dump\n")) tickline_dump("own.tick");
        if (!strcmp(order, "other\n")) {
            TL_ZONE("other");
        }
        for (int i = 0; i < 3 && !strcmp(order, "storm\n"); i++)
            pthread_create(&(pthread_t){0}, NULL, storm, NULL);
    }
}
