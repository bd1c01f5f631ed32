add_library(tickline-agent MODULE areas.c arguments.c asan.c budget.c callouts.c environment.c loader.c mail.c modules.c pages.c start.c
    targets.c timer_sample.c timers.c taps.c meters.c ${TICKLINE_CPU}/routines.S ../patch/${TICKLINE_CPU}/tap.S ../ring/${TICKLINE_CPU}/port.S)
target_sources(tickline-agent PRIVATE wrap.c ${TICKLINE_CPU}/wrap.S)
target_sources(tickline-agent PRIVATE descriptors.c io.c)
target_sources(tickline-agent PRIVATE guard.c visit.c ${TICKLINE_CPU}/guard.S)
target_sources(tickline-agent PRIVATE heap/code.c heap/heap.c heap/stacks.c heap/walk.c ${TICKLINE_CPU}/spare_stack.S
    ../unwind/eh_frame.c ../unwind/expression.c ../unwind/row.c ../unwind/walk.c)
tickline_probe_target(tickline-agent)
target_compile_options(tickline-agent PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-builtin>)
target_compile_definitions(tickline-agent PRIVATE TL_TAP_GOES_ON)
target_link_libraries(tickline-agent PRIVATE tl_patch tl_ring_writer)
target_link_options(tickline-agent PRIVATE -nostdlib LINKER:-z,initfirst,-z,now,-z,defs,-e,tl_visit_enter)
tickline_companion(tickline-agent)
