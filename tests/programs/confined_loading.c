// Under a filter that allows nearly everything, loads a library twice and then runs the command it is given.
// build:
// build-shared: -shared -fPIC -DPLUGIN
#ifdef PLUGIN
int plugin_answer(void) {
    return 42;
}
#else
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmat, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        return 77;
    char plugin[4096];
    snprintf(plugin, sizeof plugin, "%s.so", argv[0]);
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(plugin, RTLD_NOW);
        if (!library || dlclose(library)) return 1;
    }
    if (argc > 1) execvp(argv[1], argv + 1);
    return 2;
}
#endif
