#include "recorder/stacks/jit_files.h"

#include "core/base/text.h"
#include "recorder/stacks/stack_writer.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LINE = 1 << 20, MAX_DUMP_HEADER = 1 << 16 };
enum { DUMP_MAGIC = 0x4a695444, DUMP_HEADER = 40, DUMP_RECORD_HEADER = 16, DUMP_HAS_CYCLES = 1 };
enum { CODE_LOAD, CODE_MOVE };

struct tl_jit_file {
    struct tl_jit *jit;
    char *path;
    struct tl_growing_file *input; /* NULL once it is abandoned */
    bool is_dump, has_header, has_cycles;
    struct tl_buffer unread;
    uint64_t earliest, latest; /* in ticks, for the last of those bytes */
    struct tl_map loads;       /* from a jitdump's code index to an index + 1 into the names */
};

static struct tl_jit_file *new_file(struct tl_growing_files *growing_files, struct tl_jit *jit, char *path,
                                    bool is_dump) {
    struct tl_jit_file *file = TL_NEW(struct tl_jit_file);
    struct tl_growing_file *input = tl_growing_file_open(growing_files, jit->pid, jit->born_ns, path);
    *file = (struct tl_jit_file){jit, path, input, .is_dump = is_dump};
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

struct tl_jit_file *tl_jit_file_perf_map(struct tl_growing_files *growing_files, struct tl_jit *jit) {
    return new_file(growing_files, jit, tl_format("/tmp/perf-%lu.map", inner_pid(jit->pid)), false);
}

struct tl_jit_file *tl_jit_file_dump(struct tl_growing_files *growing_files, struct tl_jit *jit,
                                     const char *path) {
    return new_file(growing_files, jit, tl_strdup(path), true);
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
    tl_growing_file_close(file->input);
    file->input = NULL;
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
    struct tl_jit_name name = {.earliest = file->earliest, .latest = file->latest};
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
    if (magic != DUMP_MAGIC || version > 2 || size < DUMP_HEADER || size > MAX_DUMP_HEADER)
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
    struct tl_jit_name name = {.earliest = file->earliest, .latest = file->latest};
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
    for (size_t used = 1; used && file->input; done += used) {
        uint8_t *bytes = unread->bytes + done;
        used = file->is_dump ? take_dump_record(file, sink, tl_cursor_over(bytes, unread->size - done))
                             : take_line(file, sink, bytes, unread->size - done);
    }
    unread->size -= done;
    if (done) memmove(unread->bytes, unread->bytes + done, unread->size);
}

bool tl_jit_file_read(struct tl_jit_file *file, struct tl_sink *sink) {
    const char *fault = file->input ? tl_growing_file_catch_up(file->input) : NULL;
    if (fault) abandon(file, sink, fault);
    bool has_grown = false;
    for (struct tl_arrival arrival;
         file->input && tl_growing_file_read(file->input, &file->unread, &arrival);) {
        tl_sink_lock(sink);
        file->earliest = tl_sink_ticks(sink, arrival.earliest_ns);
        file->latest = tl_sink_ticks(sink, arrival.latest_ns);
        tl_sink_unlock(sink);
        take_unread(file, sink);
        has_grown = true;
    }
    return has_grown;
}

void tl_jit_file_close(struct tl_jit_file *file, struct tl_sink *sink, bool has_ended) {
    tl_jit_file_read(file, sink);
    if (has_ended && file->unread.size && file->input) complain(file, sink, "is cut off");
    if (file->input) tl_growing_file_close(file->input);
    tl_buffer_release(&file->unread);
    tl_map_release(&file->loads);
    tl_free(file->path);
    tl_free(file);
}
