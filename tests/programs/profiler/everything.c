// Preloaded, hooks all of a program's functions. At the end it writes the figures of those at ADDRESSES.
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickline/profiler.h>

static tickline_profiler *profiler;
static char *base;

static int note_base(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    (void)data;
    base = (char *)info->dlpi_addr;
    return 1;
}

__attribute__((constructor)) static void begin(void) {
    dl_iterate_phdr(note_base, NULL);
    profiler = tickline_profiler_new();
    tickline_profiler_instrument_matching(profiler, "*", tickline_meter_new_wall_clock(), NULL, NULL);
}

__attribute__((destructor)) static void end(void) {
    char *rest = getenv("ADDRESSES");
    FILE *file = fopen("figures", "w");
    for (unsigned long address = 0; (address = strtoul(rest, &rest, 16));) {
        uint64_t calls = 0, unmeasured = 0, total = 0;
        for (unsigned i = tickline_profiler_thread_count(profiler); i--;) {
            calls += tickline_profiler_call_count(profiler, i, base + address);
            unmeasured += tickline_profiler_unmeasured_count(profiler, i, base + address);
            total += tickline_profiler_total_duration(profiler, i, base + address);
        }
        fprintf(file, "%lu %lu %lu\n", calls, unmeasured, total);
    }
    fclose(file);
}
