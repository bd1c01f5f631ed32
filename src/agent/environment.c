#include "agent/environment.h"

#include "agent/loader.h"
#include "base/syscall.h"
#include "patch/bare.h"
#include "ring/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define ARENA TL_ARENA_VARIABLE "="

/* A posix_spawn child has little stack, and whatever it maps stays in its parent. */
enum { MOST_ON_STACK = 8192 };

/* A copy, as programs that set their title write over the original. */
static char arena_entry[sizeof ARENA + 16];

static size_t count_entries(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count]) count++;
    return count;
}

/* The last one, as that is the one that the loader heeds. */
static const char *find_entry(char *const *environment, const char *prefix) {
    for (size_t i = count_entries(environment); i; i--)
        if (tl_after(environment[i - 1], prefix)) return environment[i - 1];
    return NULL;
}

int tl_environment_hide(char **environment) {
    const char *arena = find_entry(environment, ARENA);
    const char *preload = find_entry(environment, PRELOAD);
    if (!arena || tl_length(arena) >= sizeof arena_entry) return -1;
    tl_append(arena_entry, arena);
    if (preload && tl_after(preload + sizeof PRELOAD - 1, tl_loader_agent_path())) {
        size_t kept = 0;
        for (char **entry = environment; *entry; entry++)
            if (*entry != arena && *entry != preload) environment[kept++] = *entry;
        /* Some runtimes look for the auxiliary vector right after the NULL, so the gap becomes an entry of
         * it. */
        environment[kept] = NULL;
        environment[kept + 1] = (char *)AT_IGNORE;
    }
    int id = 0;
    for (const char *digit = arena + sizeof ARENA - 1; *digit >= '0' && *digit <= '9'; digit++)
        id = (int)((unsigned)id * 10 + (unsigned)(*digit - '0'));
    return id;
}

/* The loader would complain, on the program's standard error, of an agent that it cannot load. */
static bool can_load_agent(const struct tl_exec *exec) {
    unsigned char ident[EI_NIDENT] = {0};
    long flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    long fd = exec->path[0] ? TL_SYSCALL(openat, exec->directory, (long)exec->path, flags) : exec->directory;
    TL_SYSCALL(pread64, fd, (long)ident, sizeof ident, 0);
    if (exec->path[0]) TL_SYSCALL(close, fd);
    if (ident[EI_MAG0] == ELFMAG0 && ident[EI_CLASS] != ELFCLASS64) return false;
    return TL_SYSCALL(faccessat, AT_FDCWD, (long)tl_loader_agent_path(), R_OK) == 0;
}

static int execute(const struct tl_exec *exec, char *const *environment) {
    if (exec->directory == AT_FDCWD && !exec->flags)
        return (int)TL_SYSCALL(execve, (long)exec->path, (long)exec->arguments, (long)environment);
    return (int)TL_SYSCALL(execveat, exec->directory, (long)exec->path, (long)exec->arguments,
                           (long)environment, exec->flags);
}

static void extend(char **extended, char *const *environment, size_t count, const char *own_preload) {
    char *preload = (char *)(extended + count + 3);
    char *end = tl_append(tl_append(preload, PRELOAD), tl_loader_agent_path());
    if (own_preload) tl_append(tl_append(end, ":"), own_preload + sizeof PRELOAD - 1);
    for (size_t i = 0; i < count; i++) extended[i] = environment[i];
    extended[count] = preload;
    extended[count + 1] = arena_entry;
    extended[count + 2] = NULL;
}

static int execute_with_agent(const struct tl_exec *exec) {
    size_t count = count_entries(exec->environment);
    const char *own_preload = find_entry(exec->environment, PRELOAD);
    size_t size = (count + 3) * sizeof(char *) + sizeof PRELOAD + tl_length(tl_loader_agent_path()) +
                  (own_preload ? tl_length(own_preload) : 0);
    char **extended = size <= MOST_ON_STACK ? __builtin_alloca(size) : tl_pages_map(size);
    if (!extended) return execute(exec, exec->environment);
    extend(extended, exec->environment, count, own_preload);
    int result = execute(exec, extended);
    if (size > MOST_ON_STACK) tl_pages_unmap((void *)extended, size);
    /* Our two variables may be just too many. */
    return result == -E2BIG ? execute(exec, exec->environment) : result;
}

int tl_environment_exec(const struct tl_exec *exec) {
    const struct tl_arena_view *view = tl_ring_arena();
    /* An arena that is already named is that of a recorder within the recording. */
    if (!view || !exec->path || find_entry(exec->environment, ARENA)) return 0;
    /* An agent that was not preloaded does not follow. */
    if (!*arena_entry) return 0;
    atomic_fetch_add(&view->arena->programs_expected, 1);
    int result = !tl_ring_is_confined() && can_load_agent(exec) ? execute_with_agent(exec)
                                                                : execute(exec, exec->environment);
    atomic_fetch_sub(&view->arena->programs_expected, 1);
    return result;
}
