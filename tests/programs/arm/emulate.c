// usage: emulate PROGRAM [ARGUMENTS...]
// Runs an Arm program under qemu. It is linked statically, since LD_PRELOAD is meant
// for that program. The macros come from tests/arm/emulation.cmake. EMULATED_NO_RSEQ in the environment
// leaves out rseq.c, and EMULATED_SVE gives the processor SVE.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Takes a list out of the environment, and returns it with one more item. The loader heeds the last of a
// name.
static char *moved(const char *variable, const char *last) {
    const char *value = "";
    char *text = NULL;
    size_t length = strlen(variable);
    for (char **entry = environ; *entry; entry++)
        if (!strncmp(*entry, variable, length) && (*entry)[length] == '=') value = *entry + length + 1;
    unsetenv(variable);
    if (strstr(value, last)) last = "";
    if (asprintf(&text, "%s=%s%s%s", variable, value, *value && *last ? ":" : "", last) < 0) exit(126);
    return text;
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    const char *parts = getenv("EMULATED_NO_RSEQ") ? PARTS "exec.so" : PARTS "exec.so:" PARTS "rseq.so";
    char *options[] = {"qemu-aarch64",
                       "-cpu",
                       getenv("EMULATED_SVE") ? "max,pauth-impdef=on" : "max,pauth-impdef=on,sve=off",
                       "-L",
                       C_LIBRARY_ROOT,
                       "-E",
                       moved("LD_PRELOAD", parts),
                       "-E",
                       moved("LD_LIBRARY_PATH", LIBRARY_PATH)};
    char *command[sizeof options / sizeof *options + count];
    memcpy(command, options, sizeof options);
    memcpy(command + sizeof options / sizeof *options, arguments + 1, count * sizeof *command);
    setenv("LD_PRELOAD", PARTS "host_side.so", 1);
    execvp("qemu-aarch64", command);
    perror("qemu-aarch64");
    return 127;
}
