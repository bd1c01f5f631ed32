/* System calls from surroundings in which a probe has little to rely on. The argument names the case. */
#define _GNU_SOURCE 1
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK = 1 << 16 };

/* As a hand-written coroutine begins: with no unwind information, and any frame pointer. */
void call_on(void (*function)(void), void *top, void *frame_pointer);
#ifdef __aarch64__
__asm__(".text\n.balign 4\ncall_on: stp x29, x30, [sp, -32]!; str x19, [sp, 16]; mov x19, sp; mov sp, x1\n"
        "mov x29, x2; blr x0; mov sp, x19; ldr x19, [sp, 16]; ldp x29, x30, [sp], 32; ret");
#else
__asm__(".text\ncall_on: push %rbp; push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; mov %rdx, %rbp\n"
        "call *%rdi; mov %rbx, %rsp; pop %rbx; pop %rbp; ret");
#endif

static atomic_int rounds;
static atomic_bool is_done;

static char *map(size_t size, int protection) {
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void talk(void) {
    int ends[2];
    char byte = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || write(ends[0], &byte, 1) != 1 ||
        read(ends[1], &byte, 1) != 1)
        _exit(2);
    close(ends[0]);
    close(ends[1]);
}

/* The frame pointer leads into the next stack, which then goes. */
static int stale_frame_pointer(void) {
    char *stacks = map(2 * STACK, PROT_READ | PROT_WRITE);
    void **record = (void **)(stacks + STACK) + 8;
    record[1] = (char *)talk + 1;
    call_on(talk, stacks + STACK, record);
    mprotect(stacks + STACK, STACK, PROT_NONE);
    call_on(talk, stacks + STACK, record);
    return 0;
}

static int small_stack(void) {
    enum { ROOM = 2560 };
    char *stacks = map(2 * STACK, PROT_READ | PROT_WRITE);
    mprotect(stacks, STACK, PROT_NONE);
    call_on(talk, stacks + STACK + ROOM, NULL);
    return 0;
}

static int do_nothing(void *unused) {
    return unused != NULL;
}

static int own_thread_pointer(void) {
    char *top = map(STACK, PROT_READ | PROT_WRITE) + STACK, *storage = map(2 * STACK, PROT_NONE) + STACK;
    return status_of(clone(do_nothing, top, SIGCHLD | CLONE_VM | CLONE_SETTLS, NULL, NULL, storage));
}

static void *lock(void *mutex) {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

/* Another thread is waiting for a lock while the children are made. */
static int clone_beside_a_wait(int children) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t waiter;
    int status = pthread_mutex_lock(&mutex) || pthread_create(&waiter, NULL, lock, &mutex);
    while (!status && *(volatile int *)&mutex.__data.__lock != 2) usleep(1000);
    usleep(30000);
    while (!status && children--) status = own_thread_pointer();
    pthread_mutex_unlock(&mutex);
    return status || pthread_join(waiter, NULL) || usleep(300000);
}

static int one_thread_pointer(void) {
    return clone_beside_a_wait(1);
}

static int many_thread_pointers(void) {
    return clone_beside_a_wait(100);
}

static int keep_waking(void *unused) {
    for (int word = 0; !is_done; rounds++) syscall(SYS_futex, &word, FUTEX_WAKE, 1);
    return unused != NULL;
}

static int shared_thread_pointer(void) {
    struct pollfd output = {STDOUT_FILENO, POLLOUT, 0};
    pid_t child = clone(keep_waking, map(STACK, PROT_READ | PROT_WRITE) + STACK, SIGCHLD | CLONE_VM, NULL);
    while (child > 0 && rounds < 300000) poll(&output, 1, 1);
    is_done = 1;
    return status_of(child);
}

static void *keep_talking(void *unused) {
    for (;; rounds++) talk();
    return unused;
}

static int filter_busy_threads(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getsockopt, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    for (int i = 0; i < 3; i++) pthread_create(&(pthread_t){0}, NULL, keep_talking, NULL);
    while (rounds < 100) usleep(100);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){4, steps}))
        return 1;
    usleep(2000);
    return 0;
}

static int filter_for_all_threads(void) {
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (!child) _exit(filter_busy_threads());
        if (status_of(child)) return 1;
    }
    return 0;
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                           \
    if (argc == 2 && !strcmp(argv[1], #name)) return name() != 0
    CASE(stale_frame_pointer);
    CASE(small_stack);
    CASE(one_thread_pointer);
    CASE(many_thread_pointers);
    CASE(shared_thread_pointer);
    CASE(filter_for_all_threads);
    return 3;
}
