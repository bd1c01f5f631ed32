#include "recorder/sources/perf/sleepers.h"

#include "core/unwind/native.h"
#include "recorder/system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_NS = 5000000,
    /* Past this budget the oldest go first, so the waits that go without a stack are the short ones. */
    VISIT_COST_NS = 250000,
    SAVED_BUDGET_NS = 1000000000,
    MOST_VISITS_AT_ONCE = 128, /* as the rings wait meanwhile */
};

void tl_sleepers_follow(struct tl_sleepers *sleepers, const struct tl_perf_record *perf_record) {
    if (perf_record->kind == TL_HAPPENED_RESUMED || perf_record->kind == TL_HAPPENED_EXIT)
        tl_map_set(&sleepers->blocked_since, perf_record->tid, 0);
    bool is_news = perf_record->kind == TL_HAPPENED_FOUND_BLOCKED &&
                   !tl_map_get(&sleepers->blocked_since, perf_record->tid);
    if (perf_record->kind != TL_HAPPENED_BLOCKED && !is_news) return;
    tl_map_set(&sleepers->blocked_since, perf_record->tid, perf_record->ns);
    TL_PUSH(&sleepers->queue, *perf_record);
}

/* The file says "running", or ends with the stack pointer and the program counter. */
static int read_registers(uint32_t pid, uint32_t tid, struct tl_registers *registers) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%u/task/%u/syscall", pid, tid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return -errno;
    ssize_t size = read(fd, text, sizeof text - 1);
    int code = errno;
    close(fd);
    if (size < 0) return -code;
    text[size] = '\0';
    char *pc = strrchr(text, ' ');
    const char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp) return -EAGAIN;
    *registers = (struct tl_registers){.pc = strtoull(pc, NULL, 16)};
    tl_register_set(registers, TL_NATIVE_SP, strtoull(sp, NULL, 16));
    return registers->pc ? 0 : -EAGAIN;
}

/* The copy ends early where the mapped memory does. */
ssize_t tl_sleeper_copy(uint32_t pid, uint32_t tid, struct tl_registers *registers, void *stack) {
    int result = read_registers(pid, tid, registers);
    return result ? result : tl_proc_copy(tid, registers->values[TL_NATIVE_SP], stack, TL_MAX_STACK_COPY);
}

static int visit(struct tl_sleepers *sleepers, const struct tl_perf_record *blocking,
                 struct tl_intake *intake) {
    struct tl_registers registers = {0};
    ssize_t size = tl_sleeper_copy(blocking->pid, blocking->tid, &registers, sleepers->stack);
    if (size < 0) return (int)size;
    struct tl_perf_record sleeper = *blocking;
    sleeper.kind = TL_HAPPENED_SLEEPER;
    sleeper.snapshot = tl_stack_copy_new(&registers, sleepers->stack, (size_t)size, 0);
    sleeper.snapshot->blocked_ns = blocking->ns;
    tl_intake_add(intake, sleeper);
    return 0;
}

static bool spend_budget(struct tl_sleepers *sleepers, uint64_t now_ns) {
    uint64_t spent = TL_MAX(sleepers->budget_spent_until_ns, now_ns);
    if (spent > now_ns + SAVED_BUDGET_NS) return false;
    sleepers->budget_spent_until_ns = spent + VISIT_COST_NS;
    return true;
}

void tl_sleepers_visit(struct tl_sleepers *sleepers, uint64_t now_ns, struct tl_intake *intake) {
    size_t kept = 0;
    size_t visits = 0;
    TL_EACH (blocking, &sleepers->queue) {
        if (tl_map_get(&sleepers->blocked_since, blocking->tid) != blocking->ns) continue;
        if (blocking->ns + PATIENCE_NS > now_ns || visits == MOST_VISITS_AT_ONCE ||
            !spend_budget(sleepers, now_ns)) {
            sleepers->queue.items[kept++] = *blocking;
            continue;
        }
        visits++;
        int result = visit(sleepers, blocking, intake);
        sleepers->refusals += result == -EACCES || result == -EPERM || result == -ENOSYS;
    }
    sleepers->queue.count = kept;
}

void tl_sleepers_release(struct tl_sleepers *sleepers) {
    tl_map_release(&sleepers->blocked_since);
    TL_RELEASE(&sleepers->queue);
}
