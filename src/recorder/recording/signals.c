#include "recorder/recording/signals.h"

#include "core/ring/reader.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const struct tl_arena_view *arena_view;
static sigset_t handled, ignored_at_start;
static bool leads_terminal, saves_on_signal;
static _Atomic pid_t program_pid;
static _Atomic int interrupt;
static _Atomic bool child_ended, save_wanted, terminated;

/* The terminal signals its whole foreground group, though a hangup goes to its controlling process alone. A
 * program that signals us is signalling its group. */
static bool program_has_it_too(int number, const siginfo_t *info, pid_t program) {
    if (info->si_code != SI_KERNEL) return info->si_pid == program;
    return number != SIGALRM && !(number == SIGHUP && leads_terminal);
}

static void pass_on(int number, const siginfo_t *info) {
    pid_t program = atomic_load(&program_pid);
    if (!program || program_has_it_too(number, info, program)) return;
    if (info->si_code == SI_QUEUE)
        sigqueue(program, number, info->si_value);
    else
        kill(program, number);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    if (number == SIGCHLD)
        atomic_store(&child_ended, true);
    else if (number == SIGUSR1 && saves_on_signal)
        atomic_store(&save_wanted, true);
    else
        pass_on(number, info);
    bool asks_to_end = number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP;
    if (asks_to_end && !sigismember(&ignored_at_start, number)) atomic_store(&interrupt, number);
    if (number == SIGTERM || atomic_load(&interrupt) == SIGHUP) atomic_store(&terminated, true);
    tl_arena_wake(arena_view);
    errno = saved_errno;
}

static void handle(int number) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    struct sigaction before;
    sigaction(number, &action, &before);
    sigaddset(&handled, number);
    if (before.sa_handler == SIG_IGN) sigaddset(&ignored_at_start, number);
}

void tl_signals_take_over(const struct tl_arena_view *view, pid_t program) {
    static const int usual[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGWINCH, SIGPWR,  SIGCHLD};
    arena_view = view;
    leads_terminal = getsid(0) == getpid();
    atomic_store(&program_pid, program);
    atomic_store(&child_ended, true);
    for (size_t i = 0; i < TL_COUNT(usual); i++) handle(usual[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) handle(number);
    /* A write that fails returns an error, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(SIG_UNBLOCK, &handled, NULL);
}

void tl_signals_keep_for_saving(void) {
    saves_on_signal = true;
}

bool tl_signals_take_save(void) {
    return atomic_exchange(&save_wanted, false);
}

void tl_signals_forget_program(void) {
    atomic_store(&program_pid, 0);
}

void tl_signals_let_go(void) {
    pthread_sigmask(SIG_BLOCK, &handled, NULL);
}

bool tl_signals_child_ended(void) {
    return atomic_exchange(&child_ended, false);
}

bool tl_signals_terminated(void) {
    return atomic_load(&terminated);
}

int tl_signals_take_interrupt(void) {
    return atomic_exchange(&interrupt, 0);
}
