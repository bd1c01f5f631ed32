// Calls `work` 300,000 times on a second thread, with a zone in each. Its argument names what it does first.
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <tickline/tickline.h>
#include <unistd.h>

#define ALLOW(call)                                                                                          \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW(SYS_write),
    ALLOW(SYS_exit_group),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
};
static const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};

__attribute__((noipa)) size_t work(const char *text) {
    TL_ZONE("zone");
    return strlen(text);
}

#ifdef __x86_64__
__attribute__((noipa)) static long install_inline(void) {
    long result = SYS_seccomp;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(&filter)
                     : "rcx", "r11", "memory");
    return result;
}

__attribute__((noipa)) static long lose_counter_inline(void) {
    long result = SYS_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(PR_SET_TSC), "S"(PR_TSC_SIGSEGV)
                     : "rcx", "r11", "memory");
    return result;
}
#endif

static long restrict_self(const char *how) {
    if (!strcmp(how, "filter")) return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    if (!strcmp(how, "counter")) return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
#ifdef __x86_64__
    if (!strcmp(how, "inline-filter")) return install_inline();
    if (!strcmp(how, "inline-counter")) return lose_counter_inline();
#endif
    return *how;
}

static void *run(void *how) {
    size_t sum = work("first");
    if (*(char *)how && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || restrict_self(how))) _exit(77);
    for (int i = 1; i < 300000; i++) sum += work("later");
    char text[32];
    _exit(write(1, text, snprintf(text, sizeof text, "%zu\n", sum)) < 0);
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, argc > 1 ? argv[1] : "");
    pthread_join(thread, NULL);
}
