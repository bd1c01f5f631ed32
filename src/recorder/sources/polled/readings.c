#include "recorder/sources/polled/readings.h"

#include <stdio.h>
#include <string.h>

enum { KIB = 1024, TEXT_SIZE = 4096 };

static void set(struct tl_polled_readings *readings, enum tl_polled kind, int64_t value) {
    readings->known[kind] = true;
    readings->values[kind] = value;
}

struct tl_process_readings tl_read_process(struct tl_process_reader *reader, const struct tl_arena_view *view,
                                           uint32_t pid, uint64_t cpu_ns) {
    struct tl_process_readings readings = {0};
    set(&readings.now, TL_POLLED_CPU, (int64_t)cpu_ns);
    struct tl_proc_stat stat = {0};
    bool has_io = tl_read_own_io(&reader->io, pid, &reader->stat, &stat);
    for (unsigned i = 0; i < TL_IO_TOTALS; i++) {
        if (has_io) set(&readings.now, TL_POLLED_READ + i, reader->io.own[i]);
        readings.is_short[TL_POLLED_READ + i] = !has_io || reader->io.may_lack_some;
    }
    if (!stat.state) return readings;
    struct tl_memory_reading memory = tl_read_memory(&reader->memory, view, pid, &stat);
    set(&readings.now, TL_POLLED_MAJOR_FAULTS, stat.fields[TL_STAT_MAJOR_FAULTS]);
    if (memory.faults) set(&readings.now, TL_POLLED_MINOR_FAULTS, memory.faults);
    if (memory.resident) set(&readings.now, TL_POLLED_RESIDENT, memory.resident);
    readings.peak = memory.peak;
    readings.is_put_off = memory.is_put_off;
    readings.has_ended = stat.state == 'Z' && stat.fields[TL_STAT_THREADS] <= 1;
    readings.is_ending = !readings.has_ended && stat.state != 'Z' && !stat.fields[TL_STAT_RESIDENT_PAGES];
    readings.is_short[TL_POLLED_RESIDENT] = memory.lacks_peak || memory.is_put_off;
    readings.is_short[TL_POLLED_MINOR_FAULTS] = memory.is_put_off || (readings.has_ended && !memory.faults);
    return readings;
}

void tl_process_reader_release(struct tl_process_reader *reader) {
    tl_proc_close(&reader->stat);
    tl_proc_close(&reader->io.file);
    tl_proc_close(&reader->io.main_thread_file);
    tl_memory_reader_release(&reader->memory);
}

static void read_cpu(struct tl_system_reader *reader, struct tl_polled_readings *readings) {
    enum { IDLE = 3, IO_WAIT, KINDS = 8, FEWEST_TICKS = 8 };
    char text[256];
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/stat")) return;
    int64_t ticks[KINDS];
    tl_proc_numbers(text + strcspn(text, " "), ticks, KINDS);
    int64_t all = 0;
    for (size_t i = 0; i < KINDS; i++) all += ticks[i];
    int64_t busy = all - ticks[IDLE] - ticks[IO_WAIT];
    int64_t passed = all - reader->all_ticks;
    if (passed < FEWEST_TICKS) return;
    if (reader->all_ticks)
        set(readings, TL_POLLED_SYSTEM_CPU, TL_MIN(100 * (busy - reader->busy_ticks) / passed, 100));
    reader->all_ticks = all;
    reader->busy_ticks = busy;
}

static void read_memory_and_disks(struct tl_polled_readings *readings) {
    char text[TEXT_SIZE];
    if (tl_proc_read(NULL, text, sizeof text, "/proc/meminfo"))
        set(readings, TL_POLLED_SYSTEM_MEMORY,
            KIB * (tl_proc_labelled(text, "MemTotal:") - tl_proc_labelled(text, "MemAvailable:")));
    /* Unlike diskstats, it counts a transfer once however devices are stacked. */
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/vmstat")) return;
    set(readings, TL_POLLED_SYSTEM_DISK_READ, KIB * tl_proc_labelled(text, "pgpgin "));
    set(readings, TL_POLLED_SYSTEM_DISK_WRITTEN, KIB * tl_proc_labelled(text, "pgpgout "));
}

static void read_network(struct tl_polled_readings *readings) {
    enum { RECEIVED = 0, SENT = 8 };
    FILE *file = fopen("/proc/net/dev", "re");
    if (!file) return;
    int64_t received = 0;
    int64_t sent = 0;
    for (char line[512]; fgets(line, sizeof line, file);) {
        const char *colon = strchr(line, ':');
        if (!colon || strncmp(line + strspn(line, " "), "lo:", 3) == 0) continue;
        int64_t numbers[SENT + 1];
        tl_proc_numbers(colon + 1, numbers, TL_COUNT(numbers));
        received += numbers[RECEIVED];
        sent += numbers[SENT];
    }
    fclose(file);
    set(readings, TL_POLLED_SYSTEM_RECEIVED, received);
    set(readings, TL_POLLED_SYSTEM_SENT, sent);
}

struct tl_polled_readings tl_read_system(struct tl_system_reader *reader) {
    struct tl_polled_readings readings = {0};
    read_cpu(reader, &readings);
    read_memory_and_disks(&readings);
    read_network(&readings);
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++) {
        if (!readings.known[kind] || !tl_polled_name(kind)->is_total) continue;
        if (!reader->first.known[kind]) set(&reader->first, kind, readings.values[kind]);
        readings.values[kind] = TL_MAX(readings.values[kind] - reader->first.values[kind], 0);
    }
    return readings;
}
