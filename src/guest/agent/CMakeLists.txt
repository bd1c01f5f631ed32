add_library(tickline-agent MODULE
    areas.c arguments.c budget.c intercepts.c coroutines.c descriptors.c environment.c filter.c guard.c io.c loader.c locking.c mail.c
    meters.c modules.c pages.c start.c successor.c tables.c taps.c targets.c timer_sample.c timers.c unseen.c visit.c wrap.c
    ${TICKLINE_CPU}/copy.S ${TICKLINE_CPU}/dispatch.c ${TICKLINE_CPU}/guard.S ${TICKLINE_CPU}/routines.S ${TICKLINE_CPU}/wrap.S
    heap/code.c heap/heap.c heap/nesting.c heap/stacks.c heap/walk.c
    ${core}/hold/call_shapes.c ../patch/finish.c ../patch/${TICKLINE_CPU}/finish.S ../patch/${TICKLINE_CPU}/stack.S ../patch/${TICKLINE_CPU}/tap.S
    ${core}/base/proc_lines.c ${core}/ring/fixed_state.c ${core}/ring/${TICKLINE_CPU}/port.S
    ${core}/unwind/eh_frame.c ${core}/unwind/expression.c ${core}/unwind/row.c ${core}/unwind/walk.c)
tickline_probe_target(tickline-agent)
target_compile_options(tickline-agent PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-builtin>)
target_compile_definitions(tickline-agent PRIVATE TL_TAP_GOES_ON)
target_link_libraries(tickline-agent PRIVATE tl_patch tl_ring_writer)
target_link_options(tickline-agent PRIVATE -nostdlib LINKER:-z,initfirst,-z,now,-z,defs,-e,tl_visit_enter)
tickline_companion(tickline-agent)
