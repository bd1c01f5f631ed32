// Passes a good pointer many times, takes its page away as its argument says, and passes it once more.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIZE = 1 << 20, GOOD_CALLS = 1000 };

__attribute__((noipa)) void peek(const char *text) {
    __asm__ volatile("nop; nop; nop; nop; nop" : : "r"(text));
}

static const char *way;
static int file;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static char *obtain(void) {
    if (is("free")) return malloc(SIZE);
    if (is("brk")) return (char *)sbrk(SIZE) + SIZE / 2;
    if (is("shmdt")) {
        int id = shmget(IPC_PRIVATE, SIZE, 0600);
        char *memory = shmat(id, NULL, 0);
        shmctl(id, IPC_RMID, NULL);
        return memory;
    }
    file = memfd_create("vanishing", 0);
    if (ftruncate(file, SIZE)) exit(1);
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static void (*volatile release)(void *) = free;

static void take_away(char *memory) {
    if (is("free")) release(memory);
    if (is("brk")) sbrk(-SIZE);
    if (is("shmdt")) shmdt(memory);
    if (is("munmap")) munmap(memory, SIZE);
    if (is("syscall")) syscall(SYS_munmap, memory, SIZE);
    if (is("mprotect")) mprotect(memory, SIZE, PROT_NONE);
    if (is("mmap")) (void)!mmap(memory, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (is("ftruncate") && ftruncate(file, 0)) exit(1);
}

int main(int count, char **words) {
    if (count < 2) return 2;
    way = words[1];
    munmap(mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), SIZE);
    char *memory = obtain();
    memcpy(memory, "here", sizeof "here");
    for (int i = 0; i < GOOD_CALLS; i++) peek(memory);
    take_away(memory);
    peek(memory);
    return 0;
}
