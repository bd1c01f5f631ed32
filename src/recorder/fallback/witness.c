#include "recorder/fallback/witness.h"

#include "base/clock.h"
#include "base/hash.h"
#include "recorder/maps.h"

/* 0 if there is none. */
static uint64_t hash_code(uint32_t pid) {
    uint64_t hash = 0;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        if (maps.is_code) hash = tl_hash(hash, maps.line, strlen(maps.line));
    return hash;
}

void tl_witness_look_at_code(struct tl_witness *witness, uint32_t pid) {
    uint64_t hash = hash_code(pid);
    if (!hash || hash == tl_map_get(&witness->code_hashes, pid)) return;
    tl_map_set(&witness->code_hashes, pid, hash);
    tl_stacks_read_maps(witness->stacks, pid, tl_monotonic_ns());
}

void tl_witness_forget(struct tl_witness *witness, uint32_t pid) {
    tl_map_set(&witness->code_hashes, pid, 0);
    tl_stacks_exit(witness->stacks, pid);
}

void tl_witness_write(const struct tl_witness *witness, uint32_t pid, uint32_t tid, struct tl_event event) {
    tl_sink_lock(witness->sink);
    event.process = tl_sink_process(witness->sink, pid, event.time);
    event.thread = tl_sink_thread(witness->sink, pid, tid, event.time);
    uint64_t end = tl_sink_ticks(witness->sink, event.time + event.duration);
    event.time = tl_sink_ticks(witness->sink, event.time);
    event.duration = event.duration ? end - TL_MIN(end, event.time) : 0;
    tl_sink_unlock(witness->sink);
    tl_stacks_write(witness->stacks, &event);
}
