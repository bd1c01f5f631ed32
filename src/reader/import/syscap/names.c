#include "reader/import/syscap/names.h"

#include "core/base/compiler.h"
#include "core/base/search.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    MAX_NAME_BYTES = 256 << 20,
    MAX_FILE_BYTES = 128 << 20,
    MAX_OVERLAPS = 64,            /* how many ranges that start before an address are tried */
    MAX_KERNEL_FUNCTION = 1 << 20 /* kallsyms has no sizes, and gaps between its modules */
};

/* Each path is followed by that of its compressed form. */
static const char *const paths[] = {TL_SYSCAP_SYMBOLS, TL_SYSCAP_SYMBOLS ".gz", "/proc/kallsyms",
                                    "/proc/kallsyms.gz"};

static bool has_room(struct tl_syscap_names *names, size_t size) {
    names->is_crowded |= size > MAX_NAME_BYTES - names->bytes;
    if (!names->is_crowded) names->bytes += size;
    return !names->is_crowded;
}

static void add_name(struct tl_syscap_names *names, enum tl_syscap_table table, struct tl_syscap_range range,
                     const char *name) {
    size_t size = strlen(name) + 1;
    if (!has_room(names, sizeof range + size)) return;
    range.value = (uint32_t)names->text.size;
    tl_put(&names->text, name, size);
    TL_PUSH(&names->tables[table], range);
}

void tl_syscap_add_jit_map(struct tl_syscap_names *names, const struct tl_syscap_frame *frame) {
    struct tl_cursor items = frame->items;
    for (uint32_t i = 0; i < frame->count; i++) {
        struct tl_syscap_jit_name entry = tl_syscap_take_jit_name(&items, frame->big_endian);
        add_name(names, TL_SYSCAP_JIT_NAMES,
                 (struct tl_syscap_range){.start = entry.address, .end = entry.address + 1}, entry.name);
    }
}

void tl_syscap_add_map(struct tl_syscap_names *names, const struct tl_syscap_frame *frame, uint32_t module) {
    struct tl_syscap_range range = {frame->map.start, frame->map.end, (uint32_t)frame->pid, module};
    if (has_room(names, sizeof range)) TL_PUSH(&names->tables[TL_SYSCAP_MAPS], range);
}

void tl_syscap_add_chunk(struct tl_syscap_names *names, const struct tl_syscap_frame *frame) {
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        struct tl_syscap_name_file *file = &names->files[i];
        if (file->is_whole || strcmp(frame->file.path, paths[i]) != 0) continue;
        file->is_seen = true;
        if (file->bytes.size >= MAX_FILE_BYTES) return;
        if (frame->count) tl_put(&file->bytes, frame->items.at, frame->count);
        file->is_whole = frame->file.is_last;
    }
}

static void *allocate(void *context, uInt count, uInt size) {
    (void)context;
    return tl_alloc(count, size);
}

static void release(void *context, void *block) {
    (void)context;
    tl_free(block);
}

/* Gives nothing of a stream that fails its checksum, since its names could be wrong. */
static bool gunzip(const struct tl_buffer *packed, struct tl_buffer *out) {
    enum { STEP = 1 << 16, GZIP_WINDOW = 16 + MAX_WBITS };
    z_stream stream = {
        .next_in = packed->bytes, .avail_in = (uInt)packed->size, .zalloc = allocate, .zfree = release};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && out->size < MAX_FILE_BYTES) {
        stream.next_out = tl_buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    if (status == Z_DATA_ERROR) out->size = 0;
    return status == Z_STREAM_END;
}

static bool read_bundled(struct tl_syscap_names *names, struct tl_buffer *file, bool big_endian) {
    bool is_sound = true;
    for (struct tl_cursor records = tl_cursor_over(file->bytes, file->size); !names->is_crowded;) {
        struct tl_cursor record = tl_take_cursor(&records, TL_SYSCAP_SYMBOL_SIZE);
        struct tl_syscap_range range = {.start = tl_syscap_take(&record, 8, big_endian)};
        range.end = tl_syscap_take(&record, 8, big_endian);
        range.pid = (uint32_t)tl_syscap_take(&record, 4, big_endian);
        uint64_t offset = tl_syscap_take(&record, 4, big_endian);
        if (!range.start && !range.end && !range.pid && !offset) return is_sound && !records.failed;
        if (!offset) continue;
        struct tl_cursor strings = tl_cursor_over(file->bytes, file->size);
        tl_take(&strings, offset);
        strings.left = TL_MIN(strings.left, TL_SYSCAP_MAX_FRAME);
        const char *name = tl_take_c_string(&strings);
        /* The strings follow the records. */
        if (strings.failed || offset < file->size - records.left)
            is_sound = false;
        else
            add_name(names, TL_SYSCAP_BUNDLED, range, name);
        if (strings.failed && offset < file->size) break;
    }
    return is_sound;
}

/* Lines of an address, a letter, a name and perhaps a module. An address that was hidden is 0. */
static bool read_kallsyms(struct tl_syscap_names *names, struct tl_buffer *file, bool is_whole) {
    if (is_whole) tl_put_u8(file, '\n');
    bool is_sound = true;
    char *line = (char *)file->bytes;
    for (size_t left = file->size; left;) {
        char *end = memchr(line, '\n', left);
        if (!end) break;
        *end = '\0';
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16);
        if (rest > line && end - rest > 3 && rest[0] == ' ' && rest[2] == ' ') {
            rest[3 + strcspn(rest + 3, " \t")] = '\0';
            struct tl_syscap_range range = {.start = start,
                                            .end = start + TL_MIN(MAX_KERNEL_FUNCTION, ~start)};
            if (start) add_name(names, TL_SYSCAP_KALLSYMS, range, rest + 3);
        } else {
            is_sound &= end == line;
        }
        left -= (size_t)(end + 1 - line);
        line = end + 1;
    }
    return is_sound;
}

static void read_file(struct tl_syscap_names *names, bool is_kernel, bool big_endian) {
    size_t plain = is_kernel ? 2 : 0;
    size_t used = names->files[plain].is_seen ? plain : plain + 1;
    struct tl_buffer *bytes = &names->files[plain].bytes;
    if (!names->files[used].is_seen) return;
    bool is_whole = used == plain ? names->files[used].is_whole : gunzip(&names->files[used].bytes, bytes);
    bool is_sound =
        is_kernel ? read_kallsyms(names, bytes, is_whole) : read_bundled(names, bytes, big_endian);
    if (!is_whole || !is_sound) names->bad_files[is_kernel] = paths[used];
    tl_buffer_release(bytes);
    tl_buffer_release(&names->files[plain + 1].bytes);
}

static int compare_ranges(const void *left, const void *right) {
    const struct tl_syscap_range *a = left;
    const struct tl_syscap_range *b = right;
    if (a->pid != b->pid) return TL_COMPARE(a->pid, b->pid);
    return a->start != b->start ? TL_COMPARE(a->start, b->start) : TL_COMPARE(b->value, a->value);
}

void tl_syscap_names_prepare(struct tl_syscap_names *names, bool big_endian) {
    read_file(names, false, big_endian);
    read_file(names, true, big_endian);
    /* With some of its lines missing, a function would pass for the one before it. */
    if (names->bad_files[1] || names->is_crowded) names->tables[TL_SYSCAP_KALLSYMS].count = 0;
    for (size_t i = 0; i < TL_SYSCAP_TABLES; i++) TL_SORT(&names->tables[i], compare_ranges);
}

void tl_syscap_names_release(struct tl_syscap_names *names) {
    for (size_t i = 0; i < TL_SYSCAP_TABLES; i++) TL_RELEASE(&names->tables[i]);
    for (size_t i = 0; i < TL_COUNT(names->files); i++) tl_buffer_release(&names->files[i].bytes);
    tl_buffer_release(&names->text);
}

/* The ranges of a process that start at or just before an address, in ascending order. */
struct candidates {
    const struct tl_syscap_range *items;
    size_t count;
};

static struct candidates find(const struct tl_syscap_names *names, enum tl_syscap_table table, uint32_t pid,
                              uint64_t address) {
    const struct tl_syscap_range *items = names->tables[table].items;
    struct tl_syscap_range key = {.start = address, .pid = pid};
    size_t end = TL_FIRST_WHERE(i, names->tables[table].count, compare_ranges(&items[i], &key) > 0);
    size_t count = 0;
    while (count < TL_MIN(end, MAX_OVERLAPS) && items[end - count - 1].pid == pid) count++;
    return (struct candidates){count ? items + end - count : NULL, count};
}

static const char *find_name(const struct tl_syscap_names *names, enum tl_syscap_table table, uint32_t pid,
                             uint64_t address) {
    struct candidates found = find(names, table, pid, address);
    /* Sysprof 3.46 counts a bundled symbol's end as part of it, and later releases do not. */
    for (int inclusive = 0; inclusive <= (table == TL_SYSCAP_BUNDLED); inclusive++)
        for (size_t i = found.count; i--;)
            if (inclusive ? address == found.items[i].end : address < found.items[i].end)
                return (const char *)names->text.bytes + found.items[i].value;
    return NULL;
}

/* Returns 0 if no module was at the address, or if different ones were at different times. */
static uint32_t find_module(const struct tl_syscap_names *names, uint32_t pid, uint64_t address) {
    struct candidates found = find(names, TL_SYSCAP_MAPS, pid, address);
    uint32_t module = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (address >= found.items[i].end) continue;
        if (module && module != found.items[i].value) return 0;
        module = found.items[i].value;
    }
    return module;
}

void tl_syscap_name(const struct tl_syscap_names *names, uint32_t pid, bool is_caller,
                    struct tl_stack_frame_record *frame) {
    bool in_kernel = frame->flags & TL_STACK_FRAME_KERNEL;
    const char *name = in_kernel ? NULL : find_name(names, TL_SYSCAP_JIT_NAMES, 0, frame->address);
    if (name) frame->flags |= TL_STACK_FRAME_JIT;
    if (!name && !in_kernel) frame->module = find_module(names, pid, frame->address);
    if (!name) name = find_name(names, TL_SYSCAP_BUNDLED, pid, frame->address);
    if (!name && in_kernel) name = find_name(names, TL_SYSCAP_KALLSYMS, 0, frame->address - is_caller);
    frame->function = name ? name : "";
}
