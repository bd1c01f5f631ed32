// usage: filtered CALLS COMMAND... Runs it under a seccomp filter that kills for those system calls, which
// are named with commas between, as systemd's SystemCallFilter does. Built static, it does so unseen by the
// agent.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name)                                                                                           \
    { #name, SYS_##name }

static const struct {
    const char *name;
    unsigned number;
} calls[] = {CALL(shmget),           CALL(shmat),           CALL(prctl),
             CALL(get_robust_list),  CALL(getppid),         CALL(membarrier),
             CALL(process_vm_readv), CALL(perf_event_open), CALL(timer_create),
             CALL(ptrace),           CALL(sched_setattr),   CALL(sigaltstack)};

int main(int argc, char **argv) {
    struct sock_filter rules[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    if (argc < 3) return 2;
    for (char *name = strtok(argv[1], ","); name; name = strtok(NULL, ",")) {
        size_t i = 0;
        while (i < sizeof calls / sizeof *calls && strcmp(calls[i].name, name) != 0) i++;
        if (i == sizeof calls / sizeof *calls) return 2;
        rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}))
        return 77;
    execvp(argv[2], argv + 2);
    return 127;
}
