#include "recorder/stacks/jit_files.h"

#include "base/buffer.h"
#include "base/text.h"
#include "recorder/stacks/frames.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 1 << 16, MAX_LINE = 1 << 20, FILE_CLOCK_STEP_NS = 20000000 };
enum { DUMP_MAGIC = 0x4a695444, DUMP_HEADER = 40, DUMP_RECORD_HEADER = 16, DUMP_HAS_CYCLES = 1 };
enum { CODE_LOAD, CODE_MOVE };

struct tl_jit_file {
    struct tl_jit *jit;
    char *path;
    int folder, descriptor; /* or -1 */
    uid_t user;
    bool is_dump, is_abandoned, has_header, has_cycles;
    struct tl_buffer unread;
    uint64_t previous_reading, reading; /* in ticks */
    struct tl_map loads;                /* from a jitdump's code index to an index + 1 into the names */
};

static struct tl_jit_file *new_file(struct tl_jit *jit, char *path, bool is_dump) {
    struct tl_jit_file *file = TL_NEW(struct tl_jit_file);
    *file = (struct tl_jit_file){jit, path, .descriptor = -1, .user = geteuid(), .is_dump = is_dump};
    int length = (int)(tl_basename(path) - path);
    char *root = tl_format("/proc/%u", jit->pid), *own = tl_strndup(path, (size_t)length);
    char *theirs = tl_format("%s/root%s", root, own);
    struct stat status;
    if (!stat(root, &status)) file->user = status.st_uid;
    file->folder = open(theirs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0) file->folder = open(own, O_PATH | O_DIRECTORY | O_CLOEXEC);
    tl_free(root);
    tl_free(own);
    tl_free(theirs);
    return file;
}

/* The pid that a process knows itself by, in its own namespace. */
static unsigned long inner_pid(uint32_t pid) {
    char *path = tl_format("/proc/%u/status", pid), line[512];
    FILE *status = fopen(path, "re");
    tl_free(path);
    unsigned long inner = pid;
    while (status && fgets(line, sizeof line, status))
        if (tl_starts_with(line, "NSpid:\t")) inner = strtoul(strrchr(line, '\t'), NULL, 10);
    if (status) fclose(status);
    return inner;
}

struct tl_jit_file *tl_jit_file_perf_map(struct tl_jit *jit) {
    return new_file(jit, tl_format("/tmp/perf-%lu.map", inner_pid(jit->pid)), false);
}

struct tl_jit_file *tl_jit_file_dump(struct tl_jit *jit, const char *path) {
    return new_file(jit, tl_strdup(path), true);
}

bool tl_jit_file_is_dump(const char *path) {
    return !fnmatch("jit-[0-9]*.dump", tl_basename(path), 0);
}

const struct tl_jit *tl_jit_file_owner(const struct tl_jit_file *file) {
    return file->jit;
}

static void complain(const struct tl_jit_file *file, struct tl_sink *sink, const char *fault) {
    tl_warn_of_names(sink, "%s %s, so some generated code may have no name", file->path, fault);
}

static void abandon(struct tl_jit_file *file, struct tl_sink *sink, const char *fault) {
    complain(file, sink, fault);
    file->is_abandoned = true;
}

/* One that is older than the process was left by another with the same pid. */
static bool open_if_written(struct tl_jit_file *file, struct tl_sink *sink) {
    struct stat status;
    if (fstatat(file->folder, tl_basename(file->path), &status, AT_SYMLINK_NOFOLLOW) ||
        tl_file_time_ns(status.st_mtim) + FILE_CLOCK_STEP_NS < file->jit->born_ns)
        return false;
    if (!S_ISREG(status.st_mode) || (status.st_uid != file->user && status.st_uid != geteuid())) {
        abandon(file, sink, "is not a regular file of the program's user");
        return false;
    }
    file->descriptor =
        openat(file->folder, tl_basename(file->path), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file->descriptor < 0) abandon(file, sink, "cannot be read");
    return file->descriptor >= 0;
}

static bool take_hex(char **text, uint64_t *value) {
    if (!isxdigit((unsigned char)**text)) return false;
    errno = 0;
    *value = strtoull(*text, text, 16);
    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks && !errno;
}

/* Each of these returns how many bytes it has used. */
static size_t take_line(struct tl_jit_file *file, struct tl_sink *sink, uint8_t *bytes, size_t size) {
    uint8_t *end = memchr(bytes, '\n', size);
    if (!end && size > MAX_LINE) abandon(file, sink, "has a line of over 1 MiB");
    if (!end) return 0;
    *end = '\0';
    struct tl_jit_name name = {.earliest = file->previous_reading, .latest = file->reading};
    name.name = (char *)bytes;
    if (take_hex(&name.name, &name.address) && take_hex(&name.name, &name.size) && *name.name &&
        name.size <= TL_MAX_JIT_CODE_SIZE)
        tl_jit_add(file->jit, &name);
    else if (end != bytes)
        complain(file, sink, "has lines that are not 'ADDRESS SIZE NAME'");
    return (size_t)(end - bytes) + 1;
}

static size_t take_dump_header(struct tl_jit_file *file, struct tl_sink *sink, struct tl_cursor cursor) {
    size_t available = cursor.left;
    if (available < DUMP_HEADER) return 0;
    uint32_t magic = tl_take_u32(&cursor), version = tl_take_u32(&cursor), size = tl_take_u32(&cursor);
    tl_take(&cursor, 3 * sizeof(uint32_t) + sizeof(uint64_t)); /* machine, padding, pid and time */
    file->has_cycles = tl_take_u64(&cursor) & DUMP_HAS_CYCLES;
    if (magic != DUMP_MAGIC || version > 2 || size < DUMP_HEADER || size > BLOCK)
        abandon(file, sink, "does not begin like a jitdump");
    file->has_header = size <= available;
    return file->has_header ? size : 0;
}

static bool take_code(struct tl_jit_file *file, uint32_t kind, struct tl_cursor body,
                      struct tl_jit_name name) {
    tl_take(&body, 2 * sizeof(uint64_t)); /* pid, tid and vma */
    if (kind == CODE_MOVE) tl_take_u64(&body);
    name.address = tl_take_u64(&body);
    name.size = tl_take_u64(&body);
    uint64_t index = tl_take_u64(&body), load = tl_map_get(&file->loads, index);
    if (kind == CODE_MOVE && !load) return false;
    name.name = kind == CODE_MOVE ? file->jit->names.items[load - 1].name : (char *)tl_take_c_string(&body);
    if (body.failed || (kind == CODE_LOAD && name.size > body.left)) return false;
    size_t before = file->jit->names.count;
    tl_jit_add(file->jit, &name);
    if (file->jit->names.count > before) tl_map_set(&file->loads, index, before + 1);
    return true;
}

static size_t take_dump_record(struct tl_jit_file *file, struct tl_sink *sink, struct tl_cursor cursor) {
    if (!file->has_header) return take_dump_header(file, sink, cursor);
    uint32_t kind = tl_take_u32(&cursor), size = tl_take_u32(&cursor);
    uint64_t ns = tl_take_u64(&cursor);
    if (cursor.failed) return 0;
    if (size < DUMP_RECORD_HEADER || size > TL_MAX_JIT_CODE_SIZE) {
        abandon(file, sink, "has a record of an impossible size");
        return 0;
    }
    struct tl_cursor body = tl_take_cursor(&cursor, size - DUMP_RECORD_HEADER);
    if (cursor.failed) return 0;
    struct tl_jit_name name = {.earliest = file->previous_reading, .latest = file->reading};
    if (!file->has_cycles && ns && ns <= tl_monotonic_ns()) {
        tl_sink_lock(sink);
        name.earliest = name.latest = tl_sink_ticks(sink, ns);
        tl_sink_unlock(sink);
    }
    if (kind <= CODE_MOVE && !take_code(file, kind, body, name))
        complain(file, sink, "has malformed records");
    return size;
}

static void take_unread(struct tl_jit_file *file, struct tl_sink *sink) {
    struct tl_buffer *unread = &file->unread;
    size_t done = 0;
    for (size_t used = 1; used && !file->is_abandoned; done += used) {
        uint8_t *bytes = unread->bytes + done;
        used = file->is_dump ? take_dump_record(file, sink, tl_cursor_over(bytes, unread->size - done))
                             : take_line(file, sink, bytes, unread->size - done);
    }
    unread->size -= done;
    if (done) memmove(unread->bytes, unread->bytes + done, unread->size);
}

static uint64_t ticks_now(struct tl_sink *sink) {
    tl_sink_lock(sink);
    uint64_t ticks = tl_sink_ticks(sink, tl_monotonic_ns());
    tl_sink_unlock(sink);
    return ticks;
}

bool tl_jit_file_read(struct tl_jit_file *file, struct tl_sink *sink) {
    if (file->is_abandoned) return false;
    uint64_t start = ticks_now(sink);
    bool exists = file->descriptor >= 0 || open_if_written(file, sink);
    while (exists && !file->is_abandoned) {
        ssize_t got = read(file->descriptor, tl_buffer_reserve(&file->unread, BLOCK), BLOCK);
        if (got <= 0) break;
        file->unread.size += (size_t)got;
        file->reading = ticks_now(sink);
        take_unread(file, sink);
    }
    file->previous_reading = start;
    return exists;
}

void tl_jit_file_close(struct tl_jit_file *file, struct tl_sink *sink, bool has_ended) {
    tl_jit_file_read(file, sink);
    if (has_ended && file->unread.size && !file->is_abandoned) complain(file, sink, "is cut off");
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->folder >= 0) close(file->folder);
    tl_buffer_release(&file->unread);
    tl_map_release(&file->loads);
    tl_free(file->path);
    tl_free(file);
}
