#include "guest/agent/exec/next_program.h"

#include "core/base/syscall.h"
#include "core/ring/guest_exports.h"
#include "guest/patch/bare.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

/* The first two are the kernel's own limits. */
enum { FIRST_LINE_SIZE = 256, MAX_INTERPRETERS = 5, MOST_NOTES = 512 };

enum { READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

union start {
    char line[FIRST_LINE_SIZE + 1];
    Elf64_Ehdr header;
};

static size_t read_at(long fd, void *to, size_t size, uint64_t offset) {
    long done = TL_SYSCALL(pread64, fd, (long)to, (long)size, (long)offset);
    return (size_t)TL_MAX(done, 0);
}

static bool is_glibc_loader(long fd, const Elf64_Phdr *segment) {
    char path[FIRST_LINE_SIZE] = "";
    read_at(fd, path, TL_MIN(segment->p_filesz, sizeof path - 1), segment->p_offset);
    for (const char *at = path; *at; at++)
        if (tl_after(at, "ld-musl")) return false;
    return true;
}

/* Go's linker gives its build id a segment of its own. */
static enum tl_next_program judge_notes(long fd, const Elf64_Phdr *segment) {
    alignas(8) char bytes[MOST_NOTES + 1] = "";
    struct tl_cursor notes =
        tl_cursor_over(bytes, read_at(fd, bytes, TL_MIN(segment->p_filesz, MOST_NOTES), segment->p_offset));
    if (tl_after(bytes + sizeof(Elf64_Nhdr), "Go")) return TL_NEXT_STATIC_GO;
    return tl_next_exports(&notes) ? TL_NEXT_HAS_ZONES : TL_NEXT_OUT_OF_REACH;
}

static bool has_soname(long fd, const Elf64_Phdr *segment) {
    Elf64_Dyn entry = {0};
    for (uint64_t at = 0;
         at < segment->p_filesz && read_at(fd, &entry, sizeof entry, segment->p_offset + at) && entry.d_tag;
         at += sizeof entry)
        if (entry.d_tag == DT_SONAME) return true;
    return false;
}

/* The loader ignores LD_PRELOAD in a program that changes its user or group. */
static bool changes_user(long fd) {
    struct stat status = {0};
    TL_SYSCALL(newfstatat, fd, (long)"", (long)&status, AT_EMPTY_PATH);
    return (status.st_mode & S_ISUID && status.st_uid != TL_SYSCALL(getuid, 0)) ||
           (status.st_mode & S_ISGID && status.st_gid != TL_SYSCALL(getgid, 0));
}

/* As a command, the loader takes options before a program. */
static enum tl_next_program judge_loader(char *const *arguments) {
    static const char *const running_nothing[] = {"--list", "--verify", "--version", "--help"};
    for (size_t i = 1; arguments && arguments[0] && arguments[i] && tl_after(arguments[i], "--"); i++)
        for (size_t option = 0; option < TL_COUNT(running_nothing); option++)
            if (tl_after(arguments[i], running_nothing[option])) return TL_NEXT_NONE;
    return TL_NEXT_LOADS_AGENT;
}

static enum tl_next_program judge_binary(long fd, const Elf64_Ehdr *header, const struct tl_exec *exec) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != TL_ELF_MACHINE || changes_user(fd))
        return TL_NEXT_OUT_OF_REACH;
    enum tl_next_program verdict = TL_NEXT_OUT_OF_REACH;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
        if (segment.p_type == PT_INTERP && is_glibc_loader(fd, &segment)) return TL_NEXT_LOADS_AGENT;
        if (segment.p_type == PT_DYNAMIC && has_soname(fd, &segment)) return judge_loader(exec->arguments);
        if (segment.p_type == PT_NOTE && verdict == TL_NEXT_OUT_OF_REACH) verdict = judge_notes(fd, &segment);
    }
    return verdict;
}

/* NULL unless it is a script's first line. */
static const char *interpreter_in(char *line) {
    if (!tl_after(line, "#!")) return NULL;
    char *start = line + 2;
    while (*start == ' ' || *start == '\t') start++;
    char *end = start;
    while (*end && *end != ' ' && *end != '\t' && *end != '\n') end++;
    *end = '\0';
    return start;
}

enum tl_next_program tl_next_program_of(const struct tl_exec *exec) {
    union start start;
    enum tl_next_program verdict = TL_NEXT_LOADS_AGENT;
    const char *path = exec->path;
    for (int depth = 0; path && depth <= MAX_INTERPRETERS; depth++) {
        bool is_given = !depth && !*path;
        long fd = is_given ? exec->directory
                           : TL_SYSCALL(openat, depth ? AT_FDCWD : exec->directory, (long)path, READING);
        if (fd == -ENOENT || fd == -ENOTDIR) return TL_NEXT_NONE;
        start = (union start){""};
        read_at(fd, start.line, FIRST_LINE_SIZE, 0);
        if (tl_after(start.line, ELFMAG)) verdict = judge_binary(fd, &start.header, exec);
        path = interpreter_in(start.line);
        if (!is_given) TL_SYSCALL(close, fd);
    }
    return verdict;
}
