// Preloaded into Arm programs. qemu has no rseq, so this does the kernel's part for signals: a handler that
// interrupts a section returns to its abort address. That is all that rings of one thread each depend on.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <unistd.h>

static __thread struct rseq area __attribute__((tls_model("initial-exec")));
ptrdiff_t offset_of_area __asm__("__rseq_offset");

typedef void handler_function(int number, siginfo_t *info, void *context);
static handler_function *_Atomic handlers[NSIG];

// Runs before any constructor, as the resolver of an indirect function.
__attribute__((used)) static void (*announce_area(void))(void) {
    offset_of_area = (char *)&area - (char *)__builtin_thread_pointer();
    return abort;
}
static void announced(void) __attribute__((ifunc("announce_area")));
__attribute__((used)) static void (*const announcement)(void) = announced;

static int rebind_libc(struct dl_phdr_info *module, size_t size, void *real_offset) {
    (void)size;
    if (!strstr(module->dlpi_name, "/libc.so")) return 0;
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        void **slots = (void **)(module->dlpi_addr + part->p_vaddr);
        for (size_t i = 0; part->p_type == PT_GNU_RELRO && i < part->p_memsz / sizeof *slots; i++) {
            if (slots[i] != &offset_of_area) continue;
            mprotect((void *)((uintptr_t)&slots[i] & -getpagesize()), 1, PROT_READ | PROT_WRITE);
            slots[i] = real_offset;
        }
    }
    return 1;
}

// From 2.41, libc would take our area for a registered one, and abort when a new thread's is refused.
__attribute__((constructor)) static void hide_area_from_libc(void) {
    dl_iterate_phdr(rebind_libc, dlsym(RTLD_NEXT, "__rseq_offset"));
}

// Ends in a tail call, so the handler's stack is as it would be.
static void deliver(int number, siginfo_t *info, void *context) {
    const struct rseq_cs *section = (const struct rseq_cs *)area.rseq_cs;
    unsigned long long *pc = &((ucontext_t *)context)->uc_mcontext.pc;
    if (section && ((const uint32_t *)section->abort_ip)[-1] != RSEQ_SIG) __builtin_trap();
    if (section && *pc - section->start_ip < section->post_commit_offset) *pc = section->abort_ip;
    area.rseq_cs = 0;
    handlers[number](number, info, context);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    static __typeof__(sigaction) *real;
    if (!real) real = (__typeof__(sigaction) *)dlsym(RTLD_NEXT, "sigaction");
    if (number < 0 || number >= NSIG) return real(number, action, before);
    handler_function *last = handlers[number];
    struct sigaction wrapped;
    if (action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
        handlers[number] = action->sa_sigaction;
        wrapped = *action;
        wrapped.sa_sigaction = deliver;
        wrapped.sa_flags |= SA_SIGINFO;
        action = &wrapped;
    }
    int result = real(number, action, before);
    if (!result && before && before->sa_sigaction == deliver) before->sa_sigaction = last;
    return result;
}

sighandler_t signal(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, before;
    return sigaction(number, &action, &before) ? SIG_ERR : before.sa_handler;
}
