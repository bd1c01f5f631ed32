// Runs itself through the shell, with system() and popen(), the second time with no environment.
// build:
// exit: 0
// calls: mix 400
// unfinished: dash+*
#include "mix.h"
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc > 1) return printf("%lu\n", mix_times(1, 100)) % 7;
    char command[4096], line[64] = "";
    snprintf(command, sizeof command, "'%s' child", argv[0]);
    for (int i = 0; i < 2; i++) {
        fflush(stdout);
        printf("%d\n", system(command));
        FILE *child = popen(command, "r");
        if (!child || !fgets(line, sizeof line, child)) return 1;
        printf("%s%d\n", line, pclose(child));
        clearenv();
    }
}
