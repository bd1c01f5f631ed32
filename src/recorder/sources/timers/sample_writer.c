#include "recorder/sources/timers/sample_writer.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "recorder/system/maps.h"

/* 0 if there is none. */
static uint64_t hash_code(uint32_t pid) {
    uint64_t hash = 0;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        if (maps.is_code) hash = tl_hash(hash, maps.line, strlen(maps.line));
    return hash;
}

void tl_sample_writer_look_at_code(struct tl_sample_writer *sample_writer, uint32_t pid) {
    uint64_t hash = hash_code(pid);
    if (!hash || hash == tl_map_get(&sample_writer->code_hashes, pid)) return;
    tl_map_set(&sample_writer->code_hashes, pid, hash);
    tl_stacks_read_maps(sample_writer->stacks, pid, tl_monotonic_ns());
}

void tl_sample_writer_forget(struct tl_sample_writer *sample_writer, uint32_t pid) {
    tl_map_set(&sample_writer->code_hashes, pid, 0);
    tl_stacks_exit(sample_writer->stacks, pid);
}

void tl_sample_writer_write(const struct tl_sample_writer *sample_writer, uint32_t pid, uint32_t tid,
                            struct tl_event event) {
    tl_sink_lock(sample_writer->sink);
    event.process = tl_sink_process(sample_writer->sink, pid, event.time);
    event.thread = tl_sink_thread(sample_writer->sink, pid, tid, event.time);
    uint64_t end = tl_sink_ticks(sample_writer->sink, event.time + event.duration);
    event.time = tl_sink_ticks(sample_writer->sink, event.time);
    event.duration = event.duration ? end - TL_MIN(end, event.time) : 0;
    tl_sink_unlock(sample_writer->sink);
    tl_stacks_write(sample_writer->stacks, &event);
}
