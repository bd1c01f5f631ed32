#include "recorder/polled/readings.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { KIB = 1024, TEXT_SIZE = 4096 };

static void set(struct tl_polled_readings *readings, enum tl_polled kind, int64_t value) {
    readings->known[kind] = true;
    readings->values[kind] = value;
}

struct tl_polled_readings tl_read_process(struct tl_process_files *files, uint32_t pid, uint64_t cpu_ns) {
    enum { MINOR_FAULTS = 10, CHILDRENS_FAULTS, MAJOR_FAULTS, THREADS = 20, RESIDENT_PAGES = 24 };
    struct tl_polled_readings readings = {0};
    set(&readings, TL_POLLED_CPU, (int64_t)cpu_ns);
    char text[TEXT_SIZE];
    struct tl_proc_stat stat = {0};
    if (tl_proc_read(&files->stat, text, sizeof text, "/proc/%u/stat", pid) &&
        tl_proc_parse_stat(text, &stat)) {
        set(&readings, TL_POLLED_MINOR_FAULTS, stat.fields[MINOR_FAULTS]);
        set(&readings, TL_POLLED_MAJOR_FAULTS, stat.fields[MAJOR_FAULTS]);
        /* One that is ending has none. */
        if (stat.fields[RESIDENT_PAGES])
            set(&readings, TL_POLLED_RESIDENT, stat.fields[RESIDENT_PAGES] * getpagesize());
    }
    files->has_had_threads |= stat.fields[THREADS] > 1;
    /* The kernel adds a reaped child's IO to the process's, but not to any thread's. */
    if (stat.fields[CHILDRENS_FAULTS] && !files->has_had_threads
            ? tl_proc_read(&files->main_thread_io, text, sizeof text, "/proc/%u/task/%u/io", pid, pid)
            : tl_proc_read(&files->io, text, sizeof text, "/proc/%u/io", pid)) {
        set(&readings, TL_POLLED_READ, tl_proc_labelled(text, "rchar:"));
        set(&readings, TL_POLLED_WRITTEN, tl_proc_labelled(text, "wchar:"));
        set(&readings, TL_POLLED_DISK_READ, tl_proc_labelled(text, "read_bytes:"));
        set(&readings, TL_POLLED_DISK_WRITTEN, tl_proc_labelled(text, "write_bytes:"));
    }
    return readings;
}

void tl_process_files_close(struct tl_process_files *files) {
    tl_proc_close(&files->stat);
    tl_proc_close(&files->io);
    tl_proc_close(&files->main_thread_io);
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
