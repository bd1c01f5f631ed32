#include "recorder/system/steal.h"

#include "core/base/clock.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    AGE_NS = 100 * TL_NS_PER_MS,
    QUIET_AGE_NS = 1000 * TL_NS_PER_MS, /* while nothing was ever stolen, as on real hardware */
    STEAL_FIELD = 7,
    LINE_SIZE = 256,
};

/* In nanoseconds. */
struct tl_stolen {
    bool was_read;
    uint64_t total;
    uint64_t earlier, recent; /* the total at the start of the last two periods */
    uint64_t claimed;         /* the total up to which it has been given out */
};

static uint64_t unit_ns(void) {
    return TL_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
}

static void read_totals(struct tl_steal *steal) {
    if (!steal->cpus.count) TL_EXTEND(&steal->cpus, (size_t)sysconf(_SC_NPROCESSORS_CONF) + 1);
    size_t capacity = steal->cpus.count * LINE_SIZE;
    char *text = tl_alloc(capacity, 1);
    steal->read_ns = tl_monotonic_ns();
    tl_proc_read(&steal->file, text, capacity, "/proc/stat");
    for (char *line = text, *end = NULL; tl_starts_with(line, "cpu") && (end = strchr(line, '\n'));
         line = end + 1) {
        line += strlen("cpu");
        size_t index = *line == ' ' ? 0 : strtoul(line, &line, 10) + 1;
        if (index >= steal->cpus.count) continue;
        int64_t fields[STEAL_FIELD + 1];
        tl_proc_numbers(line, fields, TL_COUNT(fields));
        struct tl_stolen *cpu = &steal->cpus.items[index];
        cpu->total = TL_MAX(cpu->total, (uint64_t)fields[STEAL_FIELD] * unit_ns());
        if (!cpu->was_read) cpu->earlier = cpu->recent = cpu->total;
        cpu->was_read = true;
    }
    tl_free(text);
}

void tl_steal_watch(struct tl_steal *steal) {
    bool is_quiet = steal->cpus.count && !steal->cpus.items[0].total;
    if (steal->aged_ns && tl_monotonic_ns() - steal->aged_ns < (is_quiet ? QUIET_AGE_NS : AGE_NS)) return;
    read_totals(steal);
    steal->aged_ns = steal->read_ns;
    TL_EACH (cpu, &steal->cpus) {
        cpu->earlier = cpu->recent;
        cpu->recent = cpu->total;
    }
}

uint64_t tl_steal_claim(struct tl_steal *steal, int cpu, uint64_t end_ns, uint64_t length_ns) {
    /* A host may also take its time in many short turns. */
    bool may_have_grown = length_ns >= unit_ns() || tl_monotonic_ns() - steal->read_ns >= unit_ns();
    if (steal->read_ns < end_ns && may_have_grown) read_totals(steal);
    size_t index = (size_t)cpu + 1;
    if (index >= steal->cpus.count) return 0;
    struct tl_stolen *stolen = &steal->cpus.items[index];
    /* A step of one unit may be tiny amounts that have added up over minutes. */
    if (stolen->total - stolen->earlier <= unit_ns()) return 0;
    stolen->claimed = TL_MAX(stolen->claimed, stolen->earlier);
    uint64_t taken = TL_MIN(length_ns, stolen->total - stolen->claimed);
    stolen->claimed += taken;
    return taken;
}

void tl_steal_release(struct tl_steal *steal) {
    tl_proc_close(&steal->file);
    TL_RELEASE(&steal->cpus);
}
