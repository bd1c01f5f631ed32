#include "recorder/sources/polled/footprint.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/protocol/plan.h"
#include "recorder/preload/guest_libraries.h"
#include "recorder/system/maps.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    KIB = 1024,
    FAULT_AROUND_BYTES = 64 * KIB, /* of a file, which the kernel maps at one fault */
    AGENT_REACH = 256 * KIB,       /* from the end of its code to its data */
    PAUSE_TO_WORK = 30,
    LIST_AGAIN_NS = TL_NS_PER_S,
};

/* Bits of an entry of /proc/PID/pagemap. */
enum { IS_EXCLUSIVE = 56, IS_FILE_OR_SHARED = 61, IS_PRESENT = 63 };

enum pages { ALL_PAGES, ARENA_PAGES, COPIED_PAGES };

struct look {
    const struct tl_footprint_subject *subject;
    int pagemap;
    bool has_failed;
};

struct tl_memory_status tl_memory_status_of(uint32_t tid) {
    char text[8 * KIB];
    tl_proc_read(NULL, text, sizeof text, "/proc/%u/status", tid);
    return (struct tl_memory_status){
        KIB * tl_proc_labelled(text, "VmSize:"), KIB * tl_proc_labelled(text, "VmLib:"),
        KIB * tl_proc_labelled(text, "VmRSS:"), KIB * tl_proc_labelled(text, "VmHWM:"),
        KIB * tl_proc_labelled(text, "RssShmem:")};
}

static bool is_arena_segment(const struct tl_arena_view *view, int64_t id) {
    for (size_t i = 0; i < TL_SEGMENTS; i++)
        if (view->segments[i].start && view->segments[i].id == id) return true;
    return id == view->id;
}

static int64_t whole_arena_bytes(const struct tl_arena_view *view) {
    enum { ID = 1, RESIDENT = 14 };
    FILE *file = fopen("/proc/sysvipc/shm", "re");
    if (!file) return 0;
    int64_t bytes = 0;
    for (char line[512]; fgets(line, sizeof line, file);) {
        int64_t columns[RESIDENT + 1];
        tl_proc_numbers(line, columns, TL_COUNT(columns));
        if (is_arena_segment(view, columns[ID])) bytes += columns[RESIDENT];
    }
    fclose(file);
    return bytes;
}

static void count_pages(struct look *look, uint64_t start, uint64_t size, enum pages pages,
                        struct tl_own_use *use) {
    uint64_t page_size = (uint64_t)getpagesize(), entries[1024], last_block = 0;
    for (uint64_t page = start / page_size, end = (start + size + page_size - 1) / page_size; page < end;) {
        size_t count = TL_MIN(end - page, TL_COUNT(entries)), bytes = count * sizeof *entries;
        look->has_failed |=
            pread(look->pagemap, entries, bytes, (off_t)(page * sizeof *entries)) != (ssize_t)bytes;
        if (look->has_failed) return;
        for (const uint64_t *entry = entries; entry < entries + count; entry++, page++) {
            bool is_private = !(*entry >> IS_FILE_OR_SHARED & 1);
            if (!(*entry >> IS_PRESENT) || (pages == COPIED_PAGES && !is_private)) continue;
            use->bytes += (int64_t)page_size;
            uint64_t block = page * page_size / FAULT_AROUND_BYTES;
            bool is_inherited = is_private && look->subject->is_forked && !(*entry >> IS_EXCLUSIVE & 1);
            bool is_written = is_private || pages == ARENA_PAGES;
            /* Code is read before it is patched. */
            bool is_read = !is_written || pages == COPIED_PAGES;
            if (!is_inherited) use->faults += is_written + (is_read && block != last_block);
            if (is_read) last_block = block;
        }
    }
}

/* The kernel joins areas that lie side by side into one mapping. */
static void count_stubs(struct look *look, const struct tl_mapping *mapping, struct tl_own_use *use) {
    uint64_t size = 0;
    for (struct tl_area_header header;
         size < mapping->size &&
         tl_proc_copy(look->subject->tid, mapping->address + size, &header, sizeof header) == sizeof header &&
         header.magic == TL_AREA_MAGIC && header.size;)
        size += TL_ROUND_UP((uint64_t)header.size, getpagesize());
    count_pages(look, mapping->address, TL_MIN(size, mapping->size), ALL_PAGES, use);
}

static uint64_t find_agent_memory(uint32_t tid, const struct tl_mapping *mapping) {
    uint64_t words[512];
    for (uint64_t at = mapping->address; at < mapping->address + TL_MIN(mapping->size, AGENT_REACH);
         at += sizeof words) {
        if (tl_proc_copy(tid, at, words, sizeof words) != sizeof words) break;
        for (size_t i = 0; i < TL_COUNT(words); i++)
            if (words[i] == TL_AGENT_MEMORY_MAGIC) return at + i * sizeof *words;
    }
    return 0;
}

static struct tl_agent_memory read_agent_memory(const struct tl_footprint *footprint, uint32_t tid) {
    struct tl_agent_memory memory;
    bool is_there = footprint->agent_memory &&
                    tl_proc_copy(tid, footprint->agent_memory, &memory, sizeof memory) == sizeof memory &&
                    (uintptr_t)memory.self == footprint->agent_memory;
    return is_there ? memory : (struct tl_agent_memory){0};
}

/* For the mappings after the agent's code. Its zeroed data may share one with the program's. */
static void list_agent_data(struct tl_footprint *footprint, uint32_t tid, const struct tl_mapping *mapping,
                            bool is_writable) {
    if (!footprint->agent_memory && is_writable) footprint->agent_memory = find_agent_memory(tid, mapping);
    uint64_t end = (uintptr_t)read_agent_memory(footprint, tid).data_end;
    if (!mapping->inode && mapping->address < end)
        TL_PUSH(
            &footprint->ranges,
            (struct tl_own_range){mapping->address, .size = TL_MIN(mapping->size, end - mapping->address)});
}

static void list_ranges(struct tl_footprint *footprint, struct look *look) {
    const struct tl_footprint_subject *subject = look->subject;
    TL_ARRAY(struct tl_mapping) code = {0};
    uint64_t agent_code_end = 0;
    footprint->ranges.count = 0;
    footprint->agent_memory = 0;
    struct tl_maps maps = tl_maps_open(subject->tid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);) {
        bool is_arena =
            tl_starts_with(mapping.path, "/SYSV") && is_arena_segment(subject->view, (int64_t)mapping.inode);
        if (is_arena || tl_is_own_library(mapping.path))
            TL_PUSH(&footprint->ranges, (struct tl_own_range){mapping.address, mapping.size, is_arena});
        else if (maps.is_code)
            TL_PUSH(&code, mapping);
        footprint->is_guest |= is_arena;
        if (maps.is_code && tl_starts_with(tl_basename(mapping.path), TL_AGENT_FILE))
            agent_code_end = mapping.address + mapping.size;
        else if (agent_code_end && mapping.address < agent_code_end + AGENT_REACH && !is_arena)
            list_agent_data(footprint, subject->tid, &mapping, !maps.is_frozen);
    }
    footprint->patches = (struct tl_own_use){0};
    TL_EACH (mapping, &code) {
        if (!footprint->is_guest) break;
        if (!mapping->inode)
            count_stubs(look, mapping, &footprint->patches);
        else if (agent_code_end)
            count_pages(look, mapping->address, mapping->size, COPIED_PAGES, &footprint->patches);
    }
    TL_RELEASE(&code);
    footprint->listed = subject->status;
    footprint->listed_ns = tl_monotonic_ns();
}

/* A piece of the arena shows in the shared memory, and stubs and libraries in the size of the code. */
static bool is_list_stale(const struct tl_footprint *footprint, struct tl_memory_status now) {
    struct tl_memory_status then = footprint->listed;
    return (now.size != then.size && now.shared != then.shared) || now.code_size != then.code_size ||
           tl_monotonic_ns() - footprint->listed_ns > LIST_AGAIN_NS;
}

static bool count(struct tl_footprint *footprint, struct look *look) {
    const struct tl_footprint_subject *subject = look->subject;
    struct tl_agent_memory agent = read_agent_memory(footprint, subject->tid);
    if (agent.answer_bytes) return false;
    if (agent.released_bytes != footprint->released_bytes || is_list_stale(footprint, subject->status)) {
        list_ranges(footprint, look);
        agent = read_agent_memory(footprint, subject->tid);
    }
    struct tl_own_use use = footprint->patches;
    TL_EACH (range, &footprint->ranges)
        count_pages(look, range->start, range->size, range->is_arena ? ARENA_PAGES : ALL_PAGES, &use);
    for (size_t i = 0; i < TL_MIN(agent.table_count, TL_MAX_AGENT_TABLES); i++)
        count_pages(look, (uintptr_t)agent.tables[i].start, TL_MIN(agent.tables[i].size, UINT32_MAX),
                    ALL_PAGES, &use);
    if (look->has_failed || agent.answer_bytes) {
        footprint->listed_ns = 0;
        return false;
    }
    if (!subject->is_forked) use.faults += (int64_t)agent.released_bytes / getpagesize();
    footprint->use = (struct tl_own_use){use.bytes, TL_MAX(use.faults, footprint->use.faults)};
    footprint->released_bytes = agent.released_bytes;
    footprint->is_settled = !agent.self || agent.released_bytes;
    if (footprint->is_guest) footprint->whole_arena_bytes = whole_arena_bytes(subject->view);
    return true;
}

/* For a process whose memory we may not read. It is a guest if it was, or if it has any shared memory. */
static void estimate(struct tl_footprint *footprint, const struct tl_footprint_subject *subject) {
    int64_t arena_bytes = whole_arena_bytes(subject->view);
    int64_t growth = TL_MAX(
        TL_MIN(subject->status.shared - footprint->listed.shared, arena_bytes - footprint->whole_arena_bytes),
        0);
    footprint->use.bytes += growth;
    footprint->use.faults += growth / getpagesize();
    footprint->listed.shared = subject->status.shared;
    footprint->whole_arena_bytes = arena_bytes;
    footprint->is_settled = true;
}

bool tl_footprint_count(struct tl_footprint *footprint, const struct tl_footprint_subject *subject) {
    if (tl_monotonic_ns() < footprint->due_ns) return false;
    uint64_t start_ns = 0, end_ns = 0;
    tl_system_clock_read(CLOCK_THREAD_CPUTIME_ID, &start_ns);
    struct look look = {subject, .pagemap = tl_proc_open(subject->tid, "pagemap", O_RDONLY)};
    if (look.pagemap < 0) {
        estimate(footprint, subject);
        return true;
    }
    bool is_counted = count(footprint, &look);
    close(look.pagemap);
    tl_system_clock_read(CLOCK_THREAD_CPUTIME_ID, &end_ns);
    footprint->due_ns = tl_monotonic_ns() + (end_ns - start_ns) * PAUSE_TO_WORK;
    return is_counted;
}

struct tl_own_use tl_footprint_at_most(const struct tl_footprint *footprint,
                                       const struct tl_arena_view *view) {
    int64_t growth =
        footprint->is_guest ? TL_MAX(whole_arena_bytes(view) - footprint->whole_arena_bytes, 0) : 0;
    return (struct tl_own_use){footprint->use.bytes + growth, footprint->use.faults + growth / getpagesize()};
}

void tl_footprint_reset(struct tl_footprint *footprint) {
    TL_RELEASE(&footprint->ranges);
    *footprint = (struct tl_footprint){0};
}
