// Preloaded into Arm programs. The kernel cannot run another of those, so this has emulate.c do it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 256 };

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

struct command {
    const char *path;
    char *const *arguments;
    char *words[MOST_WORDS + 3];
    char own_path[PATH_MAX];
};

// Programs of the host would complain about it.
__attribute__((constructor)) static void hide(void) {
    char *preloads = getenv("LD_PRELOAD");
    char *own = preloads ? strstr(preloads, PARTS) : NULL;
    if (own && own != preloads) own[-1] = '\0';
    if (own == preloads) unsetenv("LD_PRELOAD");
}

static void emulate(struct command *command, const char *path, char *const *arguments) {
    *command = (struct command){.path = path, .arguments = arguments};
    if (!strcmp(path, "/proc/self/exe") && readlink(path, command->own_path, PATH_MAX - 1) > 0)
        path = command->own_path;
    Elf64_Ehdr header = {0};
    int fd = access(path, X_OK) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    ssize_t size = read(fd, &header, sizeof header);
    close(fd);
    if (size != sizeof header || header.e_machine != EM_AARCH64) return;
    command->path = command->words[0] = PARTS "emulate";
    command->words[1] = (char *)path;
    for (int i = 1; arguments[i]; i++) {
        if (i == MOST_WORDS) abort();
        command->words[i + 1] = arguments[i];
    }
    command->arguments = command->words;
}

int execve(const char *path, char *const *arguments, char *const *environment) {
    struct command command;
    emulate(&command, path, arguments);
    return REAL(execve)(command.path, command.arguments, environment);
}

int execvpe(const char *path, char *const *arguments, char *const *environment) {
    struct command command;
    emulate(&command, path, arguments);
    return REAL(execvpe)(command.path, command.arguments, environment);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {
    struct command command;
    emulate(&command, path, arguments);
    return REAL(posix_spawn)(pid, command.path, actions, attributes, command.arguments, environment);
}

int execv(const char *path, char *const *arguments) {
    return execve(path, arguments, environ);
}

int execvp(const char *path, char *const *arguments) {
    return execvpe(path, arguments, environ);
}

#define FROM_LIST(name, environment)                                                                         \
    int name(const char *path, const char *first, ...) {                                                     \
        char *words[MOST_WORDS] = {(char *)first};                                                           \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        for (int i = 1; words[i - 1] && i < MOST_WORDS - 1; i++) words[i] = va_arg(rest, char *);            \
        int result = execve(path, words, environment);                                                       \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }
FROM_LIST(execl, environ)
FROM_LIST(execle, va_arg(rest, char **))
