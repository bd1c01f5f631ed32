// Runs two pieces of generated code at one address, and names them by the means that its first argument
// names. A second argument is appended to the file afterwards.
#include "../samples/spin.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <tickline/tickline.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t LOOP[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static FILE *file;
static uint8_t *code;

static void put(const void *bytes, size_t size) {
    fwrite(bytes, 1, size, file);
}

static void begin_dump(void) {
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    file = fopen(path, "w+");
    put((uint32_t[10]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()}, 40);
    fflush(file);
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
}

static void dump_code(const char *name) {
    static uint64_t index;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    put((uint32_t[]){0, (uint32_t)(56 + strlen(name) + 1 + sizeof LOOP)}, 8);
    put((uint64_t[]){(uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec), 0, (uintptr_t)code, (uintptr_t)code,
                     sizeof LOOP, index++},
        48);
    put(name, strlen(name) + 1);
    put(LOOP, sizeof LOOP);
}

__attribute__((noipa)) static void generate_and_run(const char *means, const char *name) {
    memcpy(code, LOOP, sizeof LOOP);
    if (!strcmp(means, "call")) tickline_jit_name(code, sizeof LOOP, name);
    if (!strcmp(means, "dump")) dump_code(name);
    if (!strcmp(means, "map")) fprintf(file, "%lx %zx %s\n", (unsigned long)code, sizeof LOOP, name);
    if (file) fflush(file);
    for (double end = cpu_milliseconds() + 250; cpu_milliseconds() < end;) ((void (*)(long))code)(200000);
}

__attribute__((noipa)) static void early(const char *means) {
    generate_and_run(means, "first piece");
    __asm__ volatile("");
}

__attribute__((noipa)) static void late(const char *means) {
    generate_and_run(means, "second <piece>");
    __asm__ volatile("");
}

int main(int count, char **arguments) {
#ifndef TL_DISABLE
    if (tickline_jit_name(LOOP, 0, "empty") != -EINVAL || tickline_jit_name(LOOP, 1, NULL) != -EINVAL)
        return 1;
#endif
    char map[64];
    snprintf(map, sizeof map, "/tmp/perf-%d.map", getpid());
    if (!strcmp(arguments[1], "map")) file = fopen(map, "w");
    if (!strcmp(arguments[1], "dump")) begin_dump();
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    early(arguments[1]);
    late(arguments[1]);
    if (count > 2) fputs(arguments[2], file);
    puts(map);
    return 0;
}
