add_library(tickline-agent MODULE
    start.c injected.c
    process/loader.c process/module_table.c process/pages.c process/tables.c process/${TICKLINE_CPU}/copy.S
    stacks/code.c stacks/numbers.c stacks/walk.c
    heap/heap.c heap/nesting.c heap/request.c
    calls/describe.c calls/descriptors.c calls/pid_namespace.c calls/polls.c calls/thread_pointers.c calls/watch.c
    samples/timer_sample.c samples/timers.c
    exec/environment.c exec/next_program.c
    hooks/areas.c hooks/arguments.c hooks/budget.c hooks/guard.c hooks/mailbox.c hooks/meters.c hooks/modules.c
    hooks/sites_off.c hooks/taps.c hooks/target_cache.c hooks/targets.c hooks/${TICKLINE_CPU}/dispatch.c
    hooks/${TICKLINE_CPU}/guard.S hooks/${TICKLINE_CPU}/routines.S
    intercepts/coroutines.c intercepts/intercepts.c intercepts/mlock.c intercepts/seccomp_filter.c intercepts/unseen.c
    intercepts/wrap.c intercepts/${TICKLINE_CPU}/wrap.S
    ${core}/hold/call_shapes.c ../patch/finish.c ../patch/${TICKLINE_CPU}/finish.S ../patch/${TICKLINE_CPU}/stack.S ../patch/${TICKLINE_CPU}/tap.S
    ${core}/base/proc_lines.c ${core}/ring/fixed_state.c ${core}/ring/${TICKLINE_CPU}/port.S
    ${core}/unwind/eh_frame.c ${core}/unwind/expression.c ${core}/unwind/row.c ${core}/unwind/walk.c)
tickline_probe_target(tickline-agent)
target_compile_options(tickline-agent PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-builtin>)
target_compile_definitions(tickline-agent PRIVATE TL_TAP_GOES_ON)
target_link_libraries(tickline-agent PRIVATE tl_patch tl_ring_writer)
target_link_options(tickline-agent PRIVATE -nostdlib LINKER:-z,initfirst,-z,now,-z,defs,-e,tl_injected_entry)
tickline_companion(tickline-agent)
