#include "guest/agent/process/loader.h"

#include "core/base/syscall.h"
#include "guest/patch/bare.h"

#include <fcntl.h>

extern struct r_debug glibc_debug __asm__("_r_debug") __attribute__((weak, visibility("default")));
extern void *glibc_stack_end __asm__("__libc_stack_end") __attribute__((weak, visibility("default")));
extern unsigned long glibc_auxv(unsigned long type) __asm__("getauxval")
    __attribute__((weak, visibility("default")));
extern const Elf64_Dyn own_dynamic[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

static const char own_executable[] = "/proc/thread-self/exe";

/* From version 2 on, each namespace has one. */
struct namespace {
    struct r_debug debug;
    const struct namespace *next;
};

static bool is_injected;
static const struct namespace *adopted_namespace;
static struct link_map static_program; /* it has a name only if that is what the program is */

void tl_loader_adopt(const struct tl_agent_control *control) {
    static char no_name[] = "";
    is_injected = true;
    adopted_namespace = (const struct namespace *)control->loader;
    if (!control->loader)
        static_program = (struct link_map){.l_addr = control->bias,
                                           .l_name = no_name,
                                           .l_ld = (Elf64_Dyn *)(control->bias + control->dynamic)};
}

bool tl_agent_is_injected(void) {
    return is_injected;
}

bool tl_loader_is_known(void) {
    return &glibc_debug && &glibc_stack_end;
}

/* An executable that names _r_debug has a copy of it, which the loader does not keep up to date. */
static const struct namespace *first_namespace(void) {
    if (is_injected) return adopted_namespace;
    for (const Elf64_Dyn *entry = glibc_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr) return (const struct namespace *)entry->d_un.d_ptr;
    return (const struct namespace *)&glibc_debug;
}

static const struct namespace *next_namespace(const struct namespace *space) {
    return space->debug.r_version >= 2 ? space->next : NULL;
}

int tl_loader_state(void) {
    for (const struct namespace *space = first_namespace(); space; space = next_namespace(space))
        if (space->debug.r_state != RT_CONSISTENT) return (int)space->debug.r_state;
    return RT_CONSISTENT;
}

void tl_loader_each(void (*visit)(const struct link_map *map, void *context), void *context) {
    if (static_program.l_name) visit(&static_program, context);
    for (const struct namespace *space = first_namespace(); space; space = next_namespace(space))
        for (const struct link_map *map = space->debug.r_map; map; map = map->l_next)
            if (map->l_ld && map->l_ld != own_dynamic && !tl_after(map->l_name, "linux-vdso"))
                visit(map, context);
}

static struct link_map *own_map(void) {
    struct link_map *map = glibc_debug.r_map;
    while (map->l_ld != own_dynamic) map = map->l_next;
    return map;
}

const char *tl_loader_agent_path(void) {
    return own_map()->l_name;
}

/* Symbols are looked up, and constructors run, by other lists. */
void tl_loader_step_back(void) {
    struct link_map *own = own_map(), *last = own;
    while (last->l_next) last = last->l_next;
    if (last == own) return;
    own->l_prev->l_next = own->l_next;
    own->l_next->l_prev = own->l_prev;
    own->l_prev = last;
    own->l_next = NULL;
    last->l_next = own;
}

/* A loader that is run as a command is itself the process's executable, and has no loader of its own. */
const char *tl_loader_file(const struct link_map *map) {
    if (map->l_name[0]) return map->l_name;
    return is_injected || glibc_auxv(AT_BASE) ? own_executable : (const char *)glibc_auxv(AT_EXECFN);
}

size_t tl_loader_path(const char *file, char *path, size_t capacity) {
    long size = 0;
    if (file == own_executable) {
        size = TL_SYSCALL(readlinkat, AT_FDCWD, (long)file, (long)path, (long)capacity);
        if (size > 0) file = "";
    } else if (file[0] != '/') {
        size = TL_SYSCALL(getcwd, (long)path, (long)capacity);
        if (size > 0) path[size - 1] = '/';
    }
    /* Without /proc or a working directory this module may not be found, but the others will be. */
    if (size < 0) size = 0;
    if ((size_t)size + tl_length(file) >= capacity) return 0;
    return (size_t)(tl_append(path + size, file) + 1 - path);
}
