#include "recorder/sources/sysprof/control_socket.h"

#include "code/symbols/elf_file.h"
#include "core/base/cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define VARIABLE "SYSPROF_CONTROL_FD"

/* Clear of the numbers that the program's own files get, and of those that shells use. */
enum { PREFERRED_DESCRIPTOR = 200 };

static bool range_has_name(const struct tl_elf_file *file, uint64_t offset, uint64_t size) {
    char window[1 << 16];
    for (;;) {
        size_t part = TL_MIN(size, sizeof window);
        if (!tl_elf_read(file, offset, window, part)) return false;
        if (memmem(window, part, VARIABLE, sizeof VARIABLE)) return true;
        if (part == size) return false;
        offset += part - sizeof VARIABLE;
        size -= part - sizeof VARIABLE;
    }
}

/* The collector passes the variable's name to getenv, so that is among its constants. */
static bool has_collector(const char *path, bool *is_dynamic) {
    struct tl_elf_file file;
    if (tl_elf_open(&file, path, NULL)) return false;
    GElf_Phdr segment;
    for (int i = 0; is_dynamic && gelf_getphdr(file.elf, i, &segment); i++)
        *is_dynamic |= segment.p_type == PT_INTERP;
    bool found = false;
    size_t names = 0;
    elf_getshdrstrndx(file.elf, &names);
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file.elf, names, header.sh_name) : NULL;
        found =
            name && strcmp(name, ".rodata") == 0 && range_has_name(&file, header.sh_offset, header.sh_size);
    }
    tl_elf_close(&file);
    return found;
}

/* The loader lists the libraries that it would take, and runs none of their code. 0 if it cannot start. */
static pid_t start_listing(const char *path, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    int code = posix_spawn(&pid, TL_LOADER_PATH, &actions, NULL,
                           (char *[]){TL_LOADER_PATH, "--list", (char *)path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code ? 0 : pid;
}

/* Lines read "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static bool listing_has_collector(FILE *listing) {
    bool found = false;
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, listing);) {
        char *arrow = strstr(line, " => ");
        char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
        char *address = strrchr(path, '(');
        if (found || !address || address == path) continue;
        address[-1] = '\0';
        found = strchr(path, '/') && has_collector(path, NULL);
    }
    return found;
}

static bool shows_signs(const char *path) {
    bool is_dynamic = false;
    if (has_collector(path, &is_dynamic)) return true;
    char real[PATH_MAX]; /* which $ORIGIN is relative to */
    int ends[2];
    if (!is_dynamic || !realpath(path, real) || pipe2(ends, O_CLOEXEC)) return false;
    pid_t loader = start_listing(real, ends[1]);
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    bool found = listing && listing_has_collector(listing);
    if (listing)
        fclose(listing);
    else
        close(ends[0]);
    if (loader) TEMP_FAILURE_RETRY(waitpid(loader, NULL, 0));
    return found;
}

int tl_sysprof_offer_socket(const char *path, bool always, int *own_end, struct tl_error *error) {
    *own_end = 0;
    /* If it is set, another profiler is listening. */
    if (!always && (getenv(VARIABLE) || !shows_signs(path))) return 0;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return TL_FAIL(error, EMFILE, "cannot make a socket for Sysprof's collector: %s", strerror(errno));
    int inherited = fcntl(ends[1], F_DUPFD, PREFERRED_DESCRIPTOR);
    if (inherited < 0) {
        inherited = ends[1];
        fcntl(inherited, F_SETFD, 0);
    } else {
        close(ends[1]);
    }
    char number[16];
    snprintf(number, sizeof number, "%d", inherited);
    setenv(VARIABLE, number, 1);
    *own_end = ends[0];
    return 0;
}
