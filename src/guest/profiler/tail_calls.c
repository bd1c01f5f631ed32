/* Follows, from within a probe, a tail call that no plan foresaw. */
#include "core/base/syscall.h"
#include "core/unwind/local.h"
#include "guest/patch/bare.h"
#include "guest/patch/stack.h"
#include "guest/profiler/live.h"
#include "guest/profiler/user_code.h"

#include <elf.h>
#include <sys/uio.h>

enum { PLANNING_STACK_SIZE = 1 << 20, WALKED_FRAMES = 256, CACHE_SIZE = 64 };

static struct tl_map lost_targets;

static bool read_word(void *context, uint64_t address, uint64_t *value) {
    struct iovec local = {value, sizeof *value};
    struct iovec remote = {(void *)address, sizeof *value};
    return TL_SYSCALL(process_vm_readv, *(long *)context, (long)&local, 1, (long)&remote, 1, 0) ==
           sizeof *value;
}

/* Planning allocates, which is not safe in a handler that may have interrupted malloc. */
static bool is_in_signal_handler(void) {
    struct tl_unwind_cache_entry cache[CACHE_SIZE] = {0};
    struct tl_unwinder unwinder = {.machine = TL_ELF_MACHINE,
                                   .signature_bits = tl_signature_bits(),
                                   .find = tl_unwind_find_local,
                                   .cache = cache,
                                   .cache_size = CACHE_SIZE};
    long pid = TL_SYSCALL(getpid, 0);
    uint64_t addresses[WALKED_FRAMES];
    uint64_t signal_return = tl_live_signal_return();
    struct tl_registers registers;
    tl_registers_here(&registers);
    struct tl_walk walk =
        tl_unwind(&unwinder, &registers, &(struct tl_memory){.read = read_word, .context = &pid}, addresses,
                  WALKED_FRAMES);
    for (size_t i = 1; i < walk.count; i++)
        if (tl_returns_from_signal(addresses[i], signal_return)) return true;
    return false;
}

struct following {
    uint64_t target;
    bool watched;
};

static int plan_following(void *context) {
    struct following *following = context;
    uint64_t target = following->target;
    tl_live_refresh();
    struct tl_live_module *module = tl_live_module_at(target);
    struct tl_process_wishes process = tl_live_wishes();
    if (module) {
        struct tl_wish_list *list = tl_live_list(&process, module);
        tl_wish_target(&process, list, target - module->bias);
        tl_live_plan(&process, true);
        following->watched = tl_wished_target(&process, list, target - module->bias) != TL_TARGET_LOST;
    }
    tl_live_wishes_release(&process);
    return 0;
}

static int note_lost(void *following) {
    tl_map_set(&lost_targets, ((const struct following *)following)->target, 1);
    return 0;
}

static void follow(void *context) {
    struct following *following = context;
    if (!tl_live_may_call(SYS_process_vm_readv) || is_in_signal_handler()) return;
    if (tl_engine_attempt(plan_following, following) || tl_live_update_patches()) following->watched = false;
    if (!following->watched) tl_attempt(NULL, note_lost, following);
}

/* This only tries the lock, as its holder may be waiting for this very probe to end. */
bool tl_engine_follow(const struct tl_tap *tap) {
    static char *stack; /* the program's may be small */
    struct following following = {.target = tap->target};
    following.watched = tl_live.agent && tl_live.agent->classify(following.target) != TL_TARGET_LOST;
    if (!following.watched && tl_engine_try_lock()) {
        if (!stack) stack = tl_pages_map(PLANNING_STACK_SIZE);
        if (stack && !tl_map_get(&lost_targets, following.target))
            tl_call_on_stack(&following, follow, stack + PLANNING_STACK_SIZE);
        tl_engine_unlock();
    }
    if (following.watched) tl_live_remember(following.target);
    return following.watched;
}
