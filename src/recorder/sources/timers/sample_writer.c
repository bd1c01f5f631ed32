#include "recorder/sources/timers/sample_writer.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "recorder/system/maps.h"

/* Returns 0 if the process has no executable mapping. */
static uint64_t hash_code(uint32_t pid) {
    uint64_t hash = 0;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        if (maps.is_code) hash = tl_hash(hash, maps.line, strlen(maps.line));
    return hash;
}

void tl_sample_writer_look_at_code(struct tl_sample_writer *writer, uint32_t pid) {
    uint64_t hash = hash_code(pid);
    if (!hash || hash == tl_map_get(&writer->code_hashes, pid)) return;
    tl_map_set(&writer->code_hashes, pid, hash);
    tl_stacks_read_maps(writer->stacks, pid, tl_monotonic_ns());
}

void tl_sample_writer_forget(struct tl_sample_writer *writer, uint32_t pid) {
    tl_map_set(&writer->code_hashes, pid, 0);
    tl_stacks_exit(writer->stacks, pid);
}

void tl_sample_writer_write(const struct tl_sample_writer *writer, uint32_t pid, uint32_t tid,
                            struct tl_event event) {
    tl_sink_lock(writer->sink);
    event.process = tl_sink_process(writer->sink, pid, event.time);
    event.thread = tl_sink_thread(writer->sink, pid, tid, event.time);
    uint64_t end = tl_sink_ticks(writer->sink, event.time + event.duration);
    event.time = tl_sink_ticks(writer->sink, event.time);
    event.duration = event.duration ? end - TL_MIN(end, event.time) : 0;
    tl_sink_unlock(writer->sink);
    tl_stacks_write(writer->stacks, &event);
}
