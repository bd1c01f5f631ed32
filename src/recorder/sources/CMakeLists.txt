tickline_library(tl_recorder_sources
    blind_spots.c queue_worker.c
    calls/addresses.c calls/callers.c calls/calls.c calls/channels.c calls/descriptors.c calls/earlier_waits.c
    calls/events.c calls/futexes.c calls/holders.c calls/io.c calls/joiner.c calls/shared_memory.c calls/unix_peers.c
    calls/wakers.c
    heap/heap.c
    perf/${TICKLINE_CPU}/registers.c perf/census.c perf/cpus.c perf/following.c perf/hotplug.c perf/intake.c perf/perf.c
    perf/perf_record.c perf/perf_ring.c perf/sampler.c perf/sleeper_copy.c perf/sleepers.c perf/timeline.c
    polled/contention_log.c polled/counters.c polled/descendants.c polled/footprint.c polled/memory.c
    polled/outsider.c polled/outsiders.c polled/own_io.c polled/quotas.c polled/readings.c
    sysprof/control_socket.c sysprof/receiver.c sysprof/ring.c
    timers/fallback.c timers/sample_writer.c timers/timers.c timers/waits.c
    USES tl_recorder_stacks tl_ingest_sysprof)
