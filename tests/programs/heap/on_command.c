// build: -fno-builtin
// Does what each line says, and answers "ok".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static

static void *volatile held, *volatile kept;

SITE void hold(void) {
    held = malloc(1000000);
}

SITE void leak(void) {
    kept = malloc(777);
}

SITE void churn(void) {
    for (int i = 0; i < 200000; i++) free(malloc(10));
}

int main(void) {
    puts("ready");
    for (char line[32]; !fflush(stdout) && fgets(line, sizeof line, stdin); puts("ok")) {
        if (strstr(line, "hold")) hold();
        if (strstr(line, "churn")) churn();
        if (strstr(line, "free")) free(held);
        if (strstr(line, "leak")) leak();
        if (strstr(line, "bad_exec")) execl("/", "/", NULL);
    }
    return 0;
}
