/* Walks this process's own stacks, with backtrace() as the reference. */
#include "core/unwind/local.h"

#include <elf.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include <cmocka.h>

enum { DEPTH = 128 };

static struct tl_unwind_cache_entry cache[1 << 16]; /* so large that no three addresses collide */
static size_t lookups;

static bool count_and_find(void *context, uint64_t address, struct tl_unwind_module *module) {
    lookups++;
    return tl_unwind_find_local(context, address, module);
}

static struct tl_unwinder unwinder = {
    .machine = TL_ELF_MACHINE, .find = count_and_find, .cache = cache, .cache_size = TL_COUNT(cache)};

static struct {
    uint64_t ours[DEPTH];
    void *theirs[DEPTH];
    size_t their_count, repeated_lookups;
    struct tl_walk walk, short_stack, few;
} seen;

static uint8_t signal_stack[1 << 17];
static struct tl_memory other_stack = {.stack = {signal_stack, sizeof signal_stack, (uintptr_t)signal_stack}};

static bool read_other_stack(void *context, uint64_t address, uint64_t *value) {
    return tl_memory_read(context, address, value);
}

static struct tl_memory own_memory(void) {
    pthread_attr_t attributes;
    void *base;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &base, &size);
    pthread_attr_destroy(&attributes);
    return (struct tl_memory){{base, size, (uintptr_t)base}, read_other_stack, &other_stack};
}

__attribute__((noinline)) static void look(void) {
    struct tl_memory memory = own_memory();
    struct tl_registers registers = {0};
    uint64_t scratch[DEPTH];
    tl_registers_here(&registers);
    tl_unwinder_forget(&unwinder);
    tl_unwind(&unwinder, &registers, &memory, scratch, DEPTH);
    lookups = 0;
    seen.walk = tl_unwind(&unwinder, &registers, &memory, seen.ours, DEPTH);
    seen.repeated_lookups = lookups;
    seen.few = tl_unwind(&unwinder, &registers, &memory, scratch, 2);
    uint64_t sp = registers.values[TL_NATIVE_SP];
    memory = (struct tl_memory){.stack = {(const uint8_t *)sp, 8, sp}};
    seen.short_stack = tl_unwind(&unwinder, &registers, &memory, scratch, DEPTH);
    seen.their_count = (size_t)backtrace(seen.theirs, DEPTH);
}

/* From the outermost on, since a sanitizer adds a stack frame to backtrace(). */
static void expect_same_as_backtrace(size_t interrupted) {
    assert_int_equal(seen.walk.end, TL_WALK_WHOLE);
    assert_in_range(seen.their_count, seen.walk.count, seen.walk.count + 1);
    size_t exact = 0, extra = seen.their_count - seen.walk.count;
    for (size_t i = 1; i < seen.walk.count; i++) {
        uint64_t theirs = (uintptr_t)seen.theirs[i + extra];
        assert_in_range(seen.ours[i], theirs - 1, theirs);
        exact += seen.ours[i] == theirs;
    }
    assert_int_equal(exact, interrupted);
}

__attribute__((noinline)) static void descend(int levels) {
    volatile char *room = __builtin_alloca((size_t)levels + 1); /* forces a frame pointer */
    if (levels)
        descend(levels - 1);
    else
        look();
    room[0] = 0;
}

static void recursion_is_walked_from_the_cache(void **state) {
    (void)state;
    descend(20);
    expect_same_as_backtrace(0);
    assert_true(seen.walk.count > 22);
    assert_int_equal(seen.repeated_lookups, 0);
}

static void a_walk_that_ends_early_says_why(void **state) {
    (void)state;
    descend(3);
    assert_int_equal(seen.few.end, TL_WALK_TOO_DEEP);
    assert_int_equal(seen.few.count, 2);
    assert_int_equal(seen.short_stack.end, TL_WALK_CUT);
    assert_int_equal(seen.short_stack.count, 1);
}

static int look_while_sorting(const void *a, const void *b) {
    look();
    return *(const int *)a - *(const int *)b;
}

static void *sort(void *unused) {
    int numbers[] = {3, 1, 2, 5, 4};
    qsort(numbers, TL_COUNT(numbers), sizeof numbers[0], look_while_sorting);
    return unused;
}

static void a_thread_is_walked_through_libc(void **state) {
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, sort, NULL), 0);
    pthread_join(thread, NULL);
    expect_same_as_backtrace(0);
}

static void on_signal(int number) {
    descend(number);
}

static void signal_frames_lead_back_from_any_stack(void **state) {
    (void)state;
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, before;
    assert_int_equal(sigaltstack(&stack, &before), 0);
    for (int other = 0; other < 2; other++) {
        struct sigaction action = {.sa_handler = on_signal, .sa_flags = other ? SA_ONSTACK : 0};
        sigaction(SIGUSR1, &action, NULL);
        raise(SIGUSR1);
        expect_same_as_backtrace(2); /* the trampoline, and the code that the signal stopped */
    }
    sigaltstack(&before, NULL);
}

/* Each calls its argument: one with its CFA in a saved register, as the loader's lazy binding has, and one as
 * a JIT's code. On AArch64 both sign their return addresses. */
void call_based_on_register(void (*function)(void));
void call_without_rules(void (*function)(void));
#ifdef __aarch64__
__asm__(".text; .p2align 2\n"
        "call_based_on_register: .cfi_startproc\n"
        "hint 25; .cfi_negate_ra_state\n"
        "stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
        "mov x19, sp; .cfi_def_cfa_register x19\n"
        "and sp, x19, -64; blr x0\n"
        "mov sp, x19; ldp x19, x30, [sp], 16; hint 29\n"
        "ret; .cfi_endproc\n"
        "call_without_rules: hint 25; stp x29, x30, [sp, -48]!; mov x29, sp; blr x0\n"
        "ldp x29, x30, [sp], 48; hint 29; ret\n");
#else
__asm__(".text\n"
        "call_based_on_register: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
        "mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
        "and $-64, %rsp; call *%rdi\n"
        "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa rsp, 8\n"
        "ret; .cfi_endproc\n"
        "call_without_rules: push %rbp; mov %rsp, %rbp; sub $48, %rsp; call *%rdi; leave; ret\n");
#endif

static void a_rule_may_need_any_saved_register(void **state) {
    (void)state;
    call_based_on_register(look);
    expect_same_as_backtrace(0);
}

static void frame_pointers_bridge_code_without_rules(void **state) {
    (void)state;
    look();
    size_t direct = seen.walk.count;
    uint64_t caller = seen.ours[2];
    call_without_rules(look);
    assert_int_equal(seen.walk.end, TL_WALK_WHOLE);
    assert_int_equal(seen.walk.count, direct + 1);
    assert_int_equal(seen.ours[3], caller);
}

static struct tl_memory sampled_memory;
static volatile sig_atomic_t samples, whole_samples;

static void take_sample(int number) {
    (void)number;
    struct tl_registers registers = {0};
    uint64_t addresses[DEPTH];
    tl_registers_here(&registers);
    whole_samples += tl_unwind(&unwinder, &registers, &sampled_memory, addresses, DEPTH).end == TL_WALK_WHOLE;
    samples++;
}

static void any_instruction_may_be_interrupted(void **state) {
    (void)state;
    sampled_memory = own_memory();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = take_sample}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (samples < 1000) {
        char text[64];
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        snprintf(text, sizeof text, "%ld", now.tv_nsec);
        assert_int_equal(strtol(text, NULL, 10), now.tv_nsec);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_in_range(samples - whole_samples, 0, samples / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_is_walked_from_the_cache),
        cmocka_unit_test(a_walk_that_ends_early_says_why),
        cmocka_unit_test(a_thread_is_walked_through_libc),
        cmocka_unit_test(signal_frames_lead_back_from_any_stack),
        cmocka_unit_test(a_rule_may_need_any_saved_register),
        cmocka_unit_test(frame_pointers_bridge_code_without_rules),
        cmocka_unit_test(any_instruction_may_be_interrupted),
    };
    unwinder.signature_bits = tl_signature_bits();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
