// Each to_* function ends in a tail call to code of some awkward kind. Most then come to `slow`, which sleeps
// for 2 ms. Each is called five times.
#define _GNU_SOURCE
#include "../awkward/assembly.h"
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa, used))

typedef long function(long);

KEEP long slow(long x) {
    usleep(2000);
    return x + 1;
}

// clang-format off
#ifdef __aarch64__
#define ENTER "stp x29, x30, [sp, -16]!\n"
#define LEAVE "ldp x29, x30, [sp], 16; ret\n"
#define FRAME ".cfi_def_cfa_offset 16; .cfi_offset x30, -8\n"
__asm__(
    BEGIN(runs_on) "add x0, x0, 100\n" END(runs_on) ".balign 32\n"
    BEGIN(sequel) "add x0, x0, 1000; b slow\n" END(sequel)
    BEGIN(framed) ENTER FRAME "add x0, x0, 1000\n" END(framed)
    BEGIN(framed_rest) FRAME "bl slow\n" LEAVE END(framed_rest)
    "bare:" ENTER "mov x1, 3; 1: add x0, x0, 1000; subs x1, x1, 1; b.ne 1b; bl slow\n" LEAVE
    "bare_pointed: tbnz x0, 63, 1f\n" ENTER "bl slow\n" LEAVE "1: mov x0, 0; ret\n"
    "bare_switch:" ENTER "tbz x0, 0, 2f; bl slow\n" LEAVE "2: add x0, x0, 1000; bl slow\n" LEAVE
    ".globl sizeless\n.type sizeless, @function\nsizeless: add x0, x0, 1000; b slow\n");
#else
__asm__(
    // Runs on through padding into a function that is called too.
    BEGIN(runs_on) "add $100, %rdi\n" END(runs_on) ".balign 32\n"
    BEGIN(sequel) "add $1000, %rdi; jmp slow\n" END(sequel)
    // Has a frame as it runs on.
    BEGIN(framed) "push %rbx; .cfi_adjust_cfa_offset 8; add $1000, %rdi\n" END(framed)
    BEGIN(framed_rest) ".cfi_adjust_cfa_offset 8; call slow; pop %rbx; .cfi_adjust_cfa_offset -8; ret\n" END(framed_rest)
    ".balign 16\n"
    // Neither a type, a size nor unwind information.
    "bare: push %rbx; mov $3, %ebx; 1: add $1000, %rdi; dec %ebx; jnz 1b; call slow; pop %rbx; ret\n"
    ".balign 16\n"
    "bare_pointed: add $1000, %rdi; test %rdi, %rdi; js 1f; sub $8, %rsp; call slow; add $8, %rsp; ret\n"
    ".balign 16\n1: mov $0, %eax; ret\n"
    ".balign 16\n"
    "bare_switch: push %rbx; lea 3f(%rip), %rcx; mov %edi, %eax; and $1, %eax; movslq (%rcx,%rax,4), %rax\n"
    "add %rcx, %rax; jmp *%rax\n"
    ".balign 16\n1: call slow; pop %rbx; ret\n"
    ".balign 16\n2: add $1000, %rdi; call slow; pop %rbx; ret\n"
    ".balign 16\n.pushsection .rodata\n3: .long 1b - 3b, 2b - 3b, 0\n.popsection\n"
    ".globl sizeless\n.type sizeless, @function\nsizeless: add $1000, %rdi; jmp slow\n"
    ".balign 16\n");
#endif
// clang-format on

function runs_on, sequel, framed, bare, bare_pointed, bare_switch, sizeless;
static function *volatile pointed = bare_pointed, *volatile stub, *volatile table_stub, *volatile generated;
static time_t (*volatile clock_pointer)(time_t *) = time;
static __thread function *volatile table[2];

// clang-format off
KEEP long to_runs_on(long x) { return runs_on(x); }
KEEP long to_framed(long x) { return framed(x); }
KEEP long to_bare(long x) { return bare(x); }
KEEP long to_bare_pointed(long x) { return pointed(x); }
KEEP long to_bare_switch(long x) { return bare_switch(x); }
KEEP long to_sizeless(long x) { return sizeless(x); }
KEEP long to_stub(long x) { return stub(x); }
KEEP long to_table_stub(long x) { return table_stub(x); }
KEEP long to_generated(long x) { return generated(x); }
KEEP long to_to_generated(long x) { return to_generated(x); }
KEEP long to_time(time_t *out) { return time(out); }
KEEP long to_time_pointed(time_t *out) { return clock_pointer(out); }
KEEP long to_to_time(time_t *out) { return to_time(out); }
KEEP int to_gettimeofday(struct timeval *out) { return gettimeofday(out, NULL); }
KEEP long slow_too(long x) { return slow(x) * 3; }
KEEP void never_returns(void) { fflush(stdout); _exit(0); }
// clang-format on

static function *generate(const char *code, size_t size, size_t field, const void *value, size_t value_size) {
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, size);
    memcpy(page + field, value, value_size);
    __builtin___clear_cache(page, page + size);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    return (function *)page;
}

int main(void) {
    function *target = slow;
    static __thread function *volatile *volatile pointer;
    pointer = table;
    long offset = (char *)&pointer - (char *)__builtin_thread_pointer();
#ifdef __aarch64__
    // ldr x16, 1f; br x16; 1:
    stub = generate((char *)(unsigned[4]){0x58000050, 0xd61f0200}, 16, 8, &target, sizeof target);
    // ldr x17, 1f; mrs x16, tpidr_el0; ldr x16, [x16, x17]; ldr x16, [x16, 8]; br x16; nop; 1:
    unsigned words[8] = {0x580000d1, 0xd53bd050, 0xf8716a10, 0xf9400610, 0xd61f0200, 0xd503201f};
    table_stub = generate((char *)words, sizeof words, 24, &offset, sizeof offset);
    // add x0, x0, 7; ret
    generated = generate((char *)(unsigned[]){0x91001c00, 0xd65f03c0}, 8, 0, "", 0);
#else
    // movabs $slow, %r11; jmp *%r11
    stub = generate("\x49\xbb........\x41\xff\xe3", 13, 2, &target, sizeof target);
    // mov %fs:pointer, %r11; jmp *8(%r11), as OpenGL's libraries write it
    table_stub = generate("\x64\x4c\x8b\x1c\x25....\x41\xff\x63\x08", 13, 5, &offset, 4);
    // lea 7(%rdi), %rax; ret
    generated = generate("\x48\x8d\x47\x07\xc3", 5, 0, "", 0);
#endif
    long sum = 0;
    for (int i = 0; i < 5; i++) {
        table[1] = i % 2 ? slow : slow_too;
        sum += to_runs_on(i) + to_framed(i) + to_bare(i) + to_bare_pointed(i) + to_bare_switch(i);
        sum += to_sizeless(i) + to_stub(i) + to_table_stub(i) + to_to_generated(i);
        time_t seconds[3];
        struct timeval now = {0};
        sum += to_time_pointed(&seconds[1]) == seconds[1];
        sum += to_to_time(&seconds[2]) == seconds[2];
        sum += !to_gettimeofday(&now) && now.tv_sec >= seconds[2];
    }
    printf("%ld\n", sum);
    never_returns();
}
