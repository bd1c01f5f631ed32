/* Finds functions for the profiler, and follows the tail calls that no plan foresaw. */
#include "guest/profiler/live.h"

#include "code/plan/callees.h"
#include "core/base/syscall.h"
#include "core/unwind/local.h"
#include "guest/patch/bare.h"
#include "guest/patch/stack.h"
#include "guest/profiler/threads.h"
#include "guest/profiler/user_code.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/uio.h>

enum { PLANNING_STACK_SIZE = 1 << 20, WALKED_FRAMES = 256, CACHE_SIZE = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state; /* of the thread that holds it */
static struct tl_map lost_targets;

void tl_engine_lock(void) {
    tl_local.muted++;
    pthread_mutex_lock(&lock);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
}

void tl_engine_unlock(void) {
    pthread_setcancelstate(cancel_state, NULL);
    pthread_mutex_unlock(&lock);
    tl_local.muted--;
}

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(tl_engine_lock, tl_engine_unlock, tl_engine_unlock);
}

static void add_callees(struct tl_callees *callees, tl_live_functions *found) {
    TL_EACH (callee, &callees->found)
        TL_EACH (module, &tl_live.modules)
            if ((*module)->planner == callee->list->planner)
                TL_PUSH(found, tl_live_function(*module, callee->function));
    TL_RELEASE(&callees->found);
}

const char *tl_engine_find(const void *address, tl_live_functions *found) {
    tl_live_refresh();
    struct tl_live_module *module = tl_live_module_at((uintptr_t)address);
    if (!module) return "it is in no program or library whose file can be read";
    uint64_t own = (uintptr_t)address - module->bias;
    struct tl_module *file = module->planner->module;
    const struct tl_function *function = tl_function_at(file, own);
    if (function && function->start != own) return "no function begins at that address";
    if (function && tl_is_own_function(file, function)) return "it is tickline's own";
    struct tl_process_wishes process = tl_live_wishes();
    struct tl_callees callees = {0};
    tl_find_callees(&process, tl_live_list(&process, module), own, &callees);
    add_callees(&callees, found);
    tl_live_wishes_release(&process);
    return found->count ? NULL : "no function begins at that address";
}

static void add_matches(struct tl_live_module *module, struct tl_filter *filter, tl_live_functions *found) {
    struct tl_module *file = module->planner->module;
    struct tl_matches matches = {0};
    struct tl_wish_list list = {.planner = module->planner};
    struct tl_callees callees = {0};
    tl_filter_match(filter, file, module->path[0] ? module->path : program_invocation_name, false, &matches);
    TL_EACH (match, &matches) {
        const struct tl_function *function = &tl_module_functions(file)->items[match->function];
        if (tl_is_no_function(module->planner, match->function)) continue;
        if (function->is_resolver)
            tl_find_choices(&list, match->function, &callees);
        else
            TL_PUSH(&callees.found, (struct tl_callee){&list, match->function});
    }
    add_callees(&callees, found);
    TL_RELEASE(&matches);
}

int tl_engine_match(const char *pattern, tl_live_functions *found) {
    struct tl_filter *filter = tl_filter_new();
    int result = tl_filter_add(filter, pattern, false, NULL) ? -EINVAL : 0;
    tl_live_refresh();
    TL_EACH (module, &tl_live.modules)
        if (!result && (*module)->planner) add_matches(*module, filter, found);
    tl_filter_free(filter);
    return result;
}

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
    if (tl_engine_attempt(plan_following, following) || tl_engine_update()) following->watched = false;
    if (!following->watched) tl_attempt(NULL, note_lost, following);
}

/* The holder of the lock may be waiting for this very probe to end. */
bool tl_engine_follow(const struct tl_tap *tap) {
    static char *stack; /* the program's may be small */
    struct following following = {.target = tap->target};
    following.watched = tl_live.agent && tl_live.agent->classify(following.target) != TL_TARGET_LOST;
    if (!following.watched && pthread_mutex_trylock(&lock) == 0) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        if (!stack) stack = tl_pages_map(PLANNING_STACK_SIZE);
        if (stack && !tl_map_get(&lost_targets, following.target))
            tl_call_on_stack(&following, follow, stack + PLANNING_STACK_SIZE);
        pthread_setcancelstate(cancel_state, NULL);
        pthread_mutex_unlock(&lock);
    }
    if (following.watched) tl_live_remember(following.target);
    return following.watched;
}
