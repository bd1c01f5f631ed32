#include "guest/agent/process/module_table.h"

#include "core/base/syscall.h"
#include "core/ring/clock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { LOCK_WAIT_MS = 1 };

struct tl_module_table tl_modules;

/* The lock lies in a page that the kernel zeroes in a forked child, where the thread that held it does not
 * exist. */
static struct {
    alignas(TL_MAX_PAGE_SIZE) _Atomic uint32_t word;
    long pid; /* tells a child of vfork, which shares the page */
} lock;

void tl_modules_start(void) {
    TL_SYSCALL(madvise, (long)&lock, sizeof lock, MADV_WIPEONFORK);
    lock.pid = TL_SYSCALL(getpid, 0);
}

/* A seccomp filter may forbid blocking signals, but under one no handler takes the lock. */
uint64_t tl_modules_lock(void) {
    uint64_t signals = tl_signals_block_unless(tl_ring_is_confined());
    while (atomic_exchange(&lock.word, 1)) tl_ring_wait(&lock.word, 1, LOCK_WAIT_MS);
    return signals;
}

void tl_modules_unlock(uint64_t signals) {
    atomic_store(&lock.word, 0);
    tl_signals_restore(signals);
}

bool tl_modules_are_locked(void) {
    return atomic_load(&lock.word);
}

bool tl_thread_is_alone(uint64_t blocked_signals) {
    enum { LINKS_WITH_ONE_THREAD = 3 };
    struct stat threads = {0};
    long pid = TL_SYSCALL(getpid, 0);
    if (!lock.pid) lock.pid = pid;
    TL_SYSCALL(newfstatat, AT_FDCWD, (long)"/proc/self/task", (long)&threads, 0);
    return !blocked_signals && lock.pid == pid && threads.st_nlink == LINKS_WITH_ONE_THREAD;
}

bool tl_modules_find(uint64_t address, struct tl_loaded_module *found) {
    TL_EACH_MODULE(module) {
        if (address < module->low || address >= module->high) continue;
        *found = (struct tl_loaded_module){module->bias, module->low, module->high, module->number, NULL};
        if (module == tl_modules.entries && tl_modules.static_index.count)
            found->index = &tl_modules.static_index;
        return true;
    }
    return false;
}
