#include "guest/agent/exec/environment.h"

#include "core/base/syscall.h"
#include "core/ring/state.h"
#include "guest/agent/heap/heap.h"
#include "guest/agent/process/loader.h"
#include "guest/patch/bare.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define ARENA TL_ARENA_VARIABLE "="

/* A posix_spawn child has little stack, and whatever it maps stays in its parent. */
enum { MOST_ON_STACK = 8192 };

/* This is a copy, as programs that set their title write over the original. */
static char arena_entry[sizeof ARENA + TL_ARENA_VALUE_SIZE];
static const char *agent_path; /* NULL unless the agent follows an exec */

static size_t count_entries(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count]) count++;
    return count;
}

/* Finds the last entry with that prefix, as that is the one that the loader heeds. */
static const char *find_entry(char *const *environment, const char *prefix) {
    for (size_t i = count_entries(environment); i; i--)
        if (tl_after(environment[i - 1], prefix)) return environment[i - 1];
    return NULL;
}

void tl_environment_pass_on(const char *path, const char *arena) {
    agent_path = path;
    tl_append(tl_append(arena_entry, ARENA), arena);
}

static size_t count_preloads(char *const *environment) {
    size_t count = 0;
    for (; *environment; environment++) count += tl_after(*environment, PRELOAD) != NULL;
    return count;
}

/* Where Go has merged the program's own LD_PRELOAD with ours, just the agent's part is taken out of it. */
static void hide(char **environment, const char *arena, char *preload) {
    char *value = preload + sizeof PRELOAD - 1;
    const char *others = tl_after(tl_after(value, agent_path), ":");
    bool is_merged = others && count_preloads(environment) == 1;
    if (is_merged) tl_append(value, others);
    size_t kept = 0;
    for (char **entry = environment; *entry; entry++)
        if (*entry != arena && *entry != preload) environment[kept++] = *entry;
    /* Some runtimes look for the auxiliary vector right after the NULL, so the gap becomes an entry of it, or
     * is filled with the same variable twice. */
    environment[kept] = is_merged ? preload : NULL;
    environment[kept + 1] = is_merged ? preload : (char *)AT_IGNORE;
}

static bool preloads_agent(const char *entry) {
    return entry && tl_after(entry + sizeof PRELOAD - 1, agent_path);
}

/* Go keeps only the first of two entries with one name, and ours holds the program's own libraries too. */
static void put_preload_first(char **environment, const char *preload) {
    for (char **entry = environment; *entry; entry++)
        if (tl_after(*entry, PRELOAD)) *entry = (char *)preload;
}

const char *tl_environment_take(char **environment, bool execs_unseen) {
    const char *arena = find_entry(environment, ARENA);
    const char *preload = find_entry(environment, PRELOAD);
    if (!arena || tl_length(arena) >= sizeof arena_entry) return NULL;
    tl_environment_pass_on(tl_loader_agent_path(), arena + sizeof ARENA - 1);
    if (preloads_agent(preload)) {
        if (execs_unseen)
            put_preload_first(environment, preload);
        else
            hide(environment, arena, (char *)preload);
    }
    return arena_entry + sizeof ARENA - 1;
}

static int execute(const struct tl_exec *exec, char *const *environment) {
    tl_heap_mark_exec(TL_HEAP_EXEC);
    long result = exec->directory == AT_FDCWD && !exec->flags
                      ? TL_SYSCALL(execve, (long)exec->path, (long)exec->arguments, (long)environment)
                      : TL_SYSCALL(execveat, exec->directory, (long)exec->path, (long)exec->arguments,
                                   (long)environment, exec->flags);
    tl_heap_mark_exec(TL_HEAP_EXEC_FAILED);
    return (int)result;
}

static bool gets_preload(enum tl_next_program next) {
    return next == TL_NEXT_LOADS_AGENT || next == TL_NEXT_STATIC_GO;
}

/* `preload` is room for that entry. */
static int execute_with(const struct tl_exec *exec, enum tl_next_program next, char **extended,
                        char *preload) {
    const char *own_preload = find_entry(exec->environment, PRELOAD);
    size_t count = count_entries(exec->environment);
    for (size_t i = 0; i < count; i++) extended[i] = exec->environment[i];
    if (gets_preload(next) && !preloads_agent(own_preload)) {
        char *end = tl_append(tl_append(preload, PRELOAD), agent_path);
        if (own_preload) tl_append(tl_append(end, ":"), own_preload + sizeof PRELOAD - 1);
        extended[count++] = preload;
    }
    if (!find_entry(exec->environment, ARENA)) extended[count++] = arena_entry;
    extended[count] = NULL;
    if (next == TL_NEXT_STATIC_GO) put_preload_first(extended, find_entry(extended, PRELOAD));
    return execute(exec, extended);
}

/* -E2BIG if there is no room for the variables. */
static int execute_with_variables(const struct tl_exec *exec, enum tl_next_program next) {
    size_t slots = count_entries(exec->environment) + 3;
    const char *own_preload = find_entry(exec->environment, PRELOAD);
    size_t size = slots * sizeof(char *) + sizeof PRELOAD + tl_length(agent_path) +
                  (own_preload ? tl_length(own_preload) : 0);
    char **extended = size <= MOST_ON_STACK ? __builtin_alloca(size) : tl_pages_map(size);
    if (!extended) return -E2BIG;
    int result = execute_with(exec, next, extended, (char *)(extended + slots));
    if (size > MOST_ON_STACK) tl_pages_unmap((void *)extended, size);
    return result;
}

static enum tl_next_program judge(const struct tl_exec *exec) {
    if (!agent_path) return TL_NEXT_OUT_OF_REACH; /* the recorder has attached */
    const char *arena = find_entry(exec->environment, ARENA);
    const char *rest = arena ? tl_after(arena, arena_entry) : "";
    /* Another arena is that of a recorder within the recording. The other variable is ldd's. */
    if (!rest || *rest || find_entry(exec->environment, "LD_TRACE_LOADED_OBJECTS=")) return TL_NEXT_NONE;
    if (tl_ring_is_confined()) return TL_NEXT_OUT_OF_REACH;
    enum tl_next_program next = tl_next_program_of(exec);
    /* The loader would complain, on the program's standard error, of an agent that it cannot load. */
    bool is_unloadable = gets_preload(next) && TL_SYSCALL(faccessat, AT_FDCWD, (long)agent_path, R_OK);
    return is_unloadable ? TL_NEXT_OUT_OF_REACH : next;
}

void tl_environment_exec(const struct tl_exec *exec) {
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    enum tl_next_program next = view && exec->path ? judge(exec) : TL_NEXT_NONE;
    if (next == TL_NEXT_NONE) return;
    atomic_fetch_add(&view->arena->programs_expected, 1);
    if (next == TL_NEXT_STATIC_GO)
        tl_arena_note_go(view->arena, (uint32_t)TL_SYSCALL(getpid, 0), TL_UNSEEN_BARE_GO);
    if (next == TL_NEXT_OUT_OF_REACH || execute_with_variables(exec, next) == -E2BIG)
        execute(exec, exec->environment);
    atomic_fetch_sub(&view->arena->programs_expected, 1);
}
