add_subdirectory(arguments)

tickline_library(tl_recorder_hooks hooks/answers.c hooks/files.c hooks/ledger.c hooks/server.c
    USES tl_recorder_arguments tl_recorder_stacks tl_ring_reader tl_plan tl_format Threads::Threads)

tickline_library(tl_recorder_sink descriptors.c sink.c proc.c sandbox.c USES tl_pairing Threads::Threads)

tickline_library(tl_recorder_stacks companions.c event_cost.c maps.c poller.c runtimes.c
    stacks/files.c stacks/frame_pointer.c stacks/frames.c stacks/jit.c stacks/jit_files.c stacks/machine_code.c
    stacks/naming.c stacks/remapped.c stacks/space.c stacks/stacks.c stacks/stubs.c stacks/tails.c
    USES tl_recorder_sink tl_plan tl_symbols tl_format Threads::Threads)

tickline_library(tl_recorder
    abilities.c budget.c capture_file.c environment.c exhaustion.c family.c launch.c lineage.c metadata.c perf_access.c program.c recording.c
    run.c running_share.c signals.c steal.c unseen.c
    attach/attach.c attach/linked.c attach/target.c attach/workers.c
    fallback/fallback.c fallback/timers.c fallback/waits.c fallback/witness.c
    flight/ended.c flight/flight.c flight/records.c flight/save.c flight/store.c flight/watch.c
    heap/heap.c heap/names.c
    inject/check.c inject/image.c inject/inject.c inject/install.c inject/layout.c inject/maps.c inject/places.c
    inject/resident.c inject/session.c inject/tracee.c inject/${TICKLINE_CPU}/cpu.c inject/${TICKLINE_CPU}/trampoline.S
    ../patch/call_shapes.c ../patch/cut_call.c
    polled/counters.c polled/descendants.c polled/footprint.c polled/memory.c polled/own_io.c polled/readings.c
    samples/census.c samples/cpus.c samples/following.c samples/happening.c samples/hotplug.c samples/intake.c samples/perf.c
    samples/sampler.c samples/sleepers.c samples/timeline.c samples/${TICKLINE_CPU}/registers.c
    sysprof/offer.c sysprof/receiver.c sysprof/ring.c
    USES tl_recorder_hooks tl_recorder_stacks tl_analysis tl_capture tl_pairing tl_symbols Threads::Threads)

file(RELATIVE_PATH libdir_from_bindir ${full_BINDIR} ${full_LIBDIR})
set_source_files_properties(companions.c PROPERTIES COMPILE_DEFINITIONS
    TL_COMPANIONS_FROM_BINDIR="${libdir_from_bindir}/tickline")
