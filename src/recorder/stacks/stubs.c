#include "recorder/stacks/stubs.h"

#include "core/base/compiler.h"
#include "core/base/memory.h"
#include "recorder/system/proc.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TABLE_SIZE = 256 << 20, KEPT_PLACEMENTS = 4096 };

struct area {
    uint32_t pid;
    uint64_t address, bias;
    const struct tl_plan *plan; /* NULL to read the process */
};

/* Guards the next two, and is held while a plan is read. Lock order: after the planning lock; none is taken
 * under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct area expected[KEPT_PLACEMENTS];
static size_t expected_count; /* of all that were ever added; the latest replaces the oldest */

void tl_stubs_expect(uint32_t pid, uint64_t address, const struct tl_plan *plan, uint64_t bias) {
    pthread_mutex_lock(&lock);
    expected[expected_count++ % KEPT_PLACEMENTS] = (struct area){pid, address, bias, plan};
    pthread_mutex_unlock(&lock);
}

void tl_stubs_expect_none(void) {
    pthread_mutex_lock(&lock);
    expected_count = 0;
    pthread_mutex_unlock(&lock);
}

/* Of the fields that the guest fills, unwind information has only whole addresses. */
static bool copy_part(const struct area *area, uint64_t offset, void *out, size_t size) {
    const struct tl_plan *plan = area->plan;
    if (!plan) return tl_proc_copy(area->pid, area->address + offset, out, size) == (ssize_t)size;
    if (offset + size > plan->area_size) return false;
    memcpy(out, tl_plan_area(plan) + offset, size);
    const struct tl_fixup *fixups = tl_plan_fixups(plan);
    for (const struct tl_fixup *fixup = fixups; fixup < fixups + plan->fixup_count; fixup++) {
        uint64_t address = area->bias + fixup->address;
        if (fixup->kind == TL_FIXUP_ADDRESS && fixup->offset >= offset &&
            fixup->offset + sizeof address <= offset + size)
            memcpy((uint8_t *)out + (fixup->offset - offset), &address, sizeof address);
    }
    return true;
}

static struct tl_stubs *read_area(const struct area *area, uint64_t limit) {
    struct tl_area_header header;
    if (!copy_part(area, 0, &header, sizeof header) || header.magic != TL_AREA_MAGIC || header.size > limit ||
        header.eh_frame_hdr_offset >= header.size || header.code_end > header.eh_frame_hdr_offset ||
        header.size - header.code_end > MAX_TABLE_SIZE)
        return NULL;
    size_t size = header.size - header.code_end, index = header.eh_frame_hdr_offset - header.code_end;
    struct tl_stubs *stubs = tl_alloc(1, sizeof *stubs + size);
    stubs->users = 1;
    stubs->size = TL_ROUND_UP((uint64_t)header.size, getpagesize());
    uint64_t start = area->address + header.code_end;
    if (!copy_part(area, header.code_end, stubs->bytes, size)) return stubs;
    tl_eh_frame_read_header(&stubs->frame,
                            (struct tl_region){stubs->bytes + index, size - index, start + index});
    if (stubs->frame.index_count) stubs->frame.records = (struct tl_region){stubs->bytes, size, start};
    return stubs;
}

static struct tl_stubs *read_expected(uint32_t pid, uint64_t address, uint64_t limit) {
    struct tl_stubs *stubs = NULL;
    pthread_mutex_lock(&lock);
    for (size_t age = 1; !stubs && age <= TL_MIN(expected_count, (size_t)KEPT_PLACEMENTS); age++) {
        const struct area *area = &expected[(expected_count - age) % KEPT_PLACEMENTS];
        if (area->pid == pid && area->address == address) stubs = read_area(area, limit);
    }
    pthread_mutex_unlock(&lock);
    return stubs;
}

struct tl_stubs *tl_stubs_read(uint32_t pid, uint64_t address, uint64_t limit) {
    struct tl_stubs *stubs = read_area(&(struct area){.pid = pid, .address = address}, limit);
    if (stubs && stubs->frame.index_count) return stubs;
    /* If the process's memory can be read and shows no area, there is none. */
    if (!stubs && tl_proc_copy(pid, address, &(char){0}, 1) == 1) return NULL;
    struct tl_stubs *planned = read_expected(pid, address, limit);
    if (planned) tl_stubs_drop(stubs);
    return planned ? planned : stubs;
}

void tl_stubs_drop(struct tl_stubs *stubs) {
    if (stubs && !--stubs->users) tl_free(stubs);
}
