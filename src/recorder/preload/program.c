#include "recorder/preload/program.h"

#include "code/symbols/elf_file.h"
#include "core/base/elf_note.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/ring/guest_exports.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Both are the kernel's own limits. */
enum { FIRST_LINE_SIZE = 256, MAX_INTERPRETERS = 5 };

/* 0, or the errno that running it would give. */
static int obstacle_to_running(const char *path) {
    struct stat status;
    if (stat(path, &status)) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    if (!S_ISREG(status.st_mode)) return EACCES;
    return eaccess(path, X_OK) ? errno : 0;
}

/* The first file of that name that can run; failing that, the first that cannot; else NULL. */
static char *search_path(const char *name) {
    const char *folders = getenv("PATH");
    char *second_best = NULL;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = length ? tl_format("%.*s/%s", length, folder, name) : tl_format("./%s", name);
        int obstacle = obstacle_to_running(path);
        if (!obstacle) {
            tl_free(second_best);
            return path;
        }
        if (obstacle == EACCES && !second_best && access(path, F_OK) == 0)
            second_best = path;
        else
            tl_free(path);
        folder += length;
        if (!*folder) return second_best;
    }
}

int tl_program_find(const char *name, char **path, struct tl_error *error) {
    *path = strchr(name, '/') ? tl_strdup(name) : search_path(name);
    if (!*path && *name && !obstacle_to_running(name))
        return TL_FAIL(error, ENOENT, "cannot run %s: not found in PATH; did you mean ./%s?", name, name);
    if (!*path) return TL_FAIL(error, ENOENT, "cannot run %s: not found in PATH", name);
    int obstacle = obstacle_to_running(*path);
    if (!obstacle) return 0;
    tl_describe(error, "cannot run %s: %s", *path, strerror(obstacle));
    tl_free(*path);
    *path = NULL;
    return -obstacle;
}

/* What makes the loader distrust the environment, or NULL. */
static const char *privilege_of(const char *path) {
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) || statvfs(path, &mount) || mount.f_flag & ST_NOSUID) return NULL;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid()) return "is setuid";
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid()) return "is setgid";
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? "has file capabilities" : NULL;
}

static bool has_soname(const struct tl_elf_file *file, const GElf_Phdr *dynamic) {
    Elf_Data *entries =
        elf_getdata_rawchunk(file->elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_SONAME) return true;
    return false;
}

static bool has_note(const struct tl_elf_file *file, const GElf_Phdr *segment, const char *owner,
                     uint32_t type) {
    Elf_Data *data =
        elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
    struct tl_cursor notes = tl_cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
    return !tl_take_elf_note(&notes, owner, type).failed;
}

struct linking {
    bool is_static, is_musl, is_go, has_exports;
    bool is_loader;     /* which has no interpreter either, and can be run with a program as argument */
    bool has_glibc_tag; /* its start-up code has brought that along */
};

static struct linking linking_of(const struct tl_elf_file *file) {
    enum { GO_BUILD_ID = 4 };
    struct linking linking = {0};
    char loader[FIRST_LINE_SIZE] = "";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC) linking.is_loader = has_soname(file, &segment);
        if (segment.p_type == PT_INTERP)
            tl_elf_read(file, segment.p_offset, loader, TL_MIN(segment.p_filesz, sizeof loader - 1));
        if (segment.p_type != PT_NOTE) continue;
        linking.has_glibc_tag |= has_note(file, &segment, ELF_NOTE_GNU, NT_GNU_ABI_TAG);
        linking.has_exports |= has_note(file, &segment, TL_NOTE_OWNER, 1);
        linking.is_go |= has_note(file, &segment, "Go", GO_BUILD_ID);
    }
    linking.is_loader &= !*loader;
    linking.is_static = !*loader && !linking.is_loader;
    linking.is_musl = strstr(loader, "ld-musl");
    return linking;
}

/* Why its way of linking keeps the agent out, or NULL. */
static const char *linking_obstacle(const struct linking *linking, bool injects) {
    if (linking->is_musl) return "is linked with musl; link it with glibc";
    if (injects && linking->is_go)
        return "is written in Go, whose runtime cannot walk a stack through a hook; record samples alone";
    if (injects && linking->is_loader) return "was started by running the loader as a command";
    return injects && linking->is_static && !linking->has_glibc_tag
               ? "is statically linked, and not with glibc"
               : NULL;
}

const char *tl_program_injection_obstacle(const char *path) {
    struct tl_elf_file file;
    if (tl_elf_open(&file, path, NULL) == -ENOEXEC) return "is not a 64-bit program";
    if (!file.elf) return NULL;
    struct linking linking = linking_of(&file);
    tl_elf_close(&file);
    return linking_obstacle(&linking, true);
}

/* Whether a name ends so, in any string table that has those flags. */
static bool has_name(const struct tl_elf_file *file, const char *name, uint64_t flags) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB ||
            (header.sh_flags & flags) != flags)
            continue;
        const Elf_Data *names = elf_getdata(section, NULL);
        if (names && names->d_buf && memmem(names->d_buf, names->d_size, name, strlen(name) + 1)) return true;
    }
    return false;
}

/* Whether the file needs a symbol or library whose name ends so. */
static bool imports(const struct tl_elf_file *file, const char *name) {
    return has_name(file, name, SHF_ALLOC);
}

static struct tl_program_traits traits_of(const struct tl_elf_file *file, const struct linking *linking) {
    static const char *const switches[] = {"swapcontext", "jump_fcontext", ".actor", ".resume"};
    bool is_bare_go = linking->is_go && (linking->is_static || !imports(file, "libc.so.6"));
    struct tl_program_traits traits = {linking->is_static && !is_bare_go, is_bare_go,
                                       linking->has_exports || imports(file, "libtickline.so.0"), false};
    for (size_t i = 0; traits.has_zones && i < TL_COUNT(switches); i++)
        traits.may_suspend_zones |= has_name(file, switches[i], 0);
    return traits;
}

static int check_binary(const char *program, const char *path, struct tl_program_traits *traits,
                        struct tl_error *error) {
    const char *subject = program == path ? "it" : path;
    const char *privilege = privilege_of(path);
    if (privilege)
        return TL_FAIL(error, EPERM, "cannot hook %s: %s %s; record a plain copy of it", program, subject,
                       privilege);
    struct tl_elf_file file;
    struct tl_error cause;
    if (tl_elf_open(&file, path, &cause) == -ENOEXEC)
        return TL_FAIL(error, ENOEXEC, "cannot hook %s: %s", program, cause.message);
    if (!file.elf) return 0;
    struct linking linking = linking_of(&file);
    *traits = traits_of(&file, &linking);
    const char *obstacle = linking_obstacle(&linking, traits->is_static);
    tl_elf_close(&file);
    return obstacle ? TL_FAIL(error, ENOEXEC, "cannot hook %s: %s %s", program, subject, obstacle) : 0;
}

/* False if it cannot be read, as with a binary that may only be run. */
static bool read_first_line(const char *path, char line[FIRST_LINE_SIZE]) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t size = read(fd, line, FIRST_LINE_SIZE - 1);
    close(fd);
    line[TL_MAX(size, 0)] = '\0';
    return size >= 0;
}

int tl_program_check_agent(const char *path, struct tl_program_traits *traits, struct tl_error *error) {
    *traits = (struct tl_program_traits){0};
    char lines[MAX_INTERPRETERS + 1][FIRST_LINE_SIZE];
    const char *file = path;
    /* What cannot run at all is left for exec to explain. */
    for (size_t depth = 0; depth < TL_COUNT(lines) && !obstacle_to_running(file); depth++) {
        char *line = lines[depth];
        if (!read_first_line(file, line) || tl_starts_with(line, ELFMAG))
            return check_binary(path, file, traits, error);
        if (!tl_starts_with(line, "#!")) break;
        line += 2 + strspn(line + 2, " \t");
        line[strcspn(line, " \t\n")] = '\0';
        file = line;
    }
    return 0;
}
