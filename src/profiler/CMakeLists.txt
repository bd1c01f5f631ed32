tickline_linkable(tickline-profiler tl_profiler_objects USES dw elf z ${decoder_libraries} iberty)

# What runs between two of the program's instructions, with just the integer registers saved.
set(in_probes books.c calls.c interruptions.c lookup.c probe.c readings.c suspended.c threads.c ${TICKLINE_CPU}/user_code.c
    ../patch/bare.c)
set_source_files_properties(${in_probes} PROPERTIES COMPILE_OPTIONS "${probe_options};-fno-builtin")

tickline_embed(INTO tl_profiler_objects ${in_probes} engine.c invocation.c loaded.c meters.c modules.c owner.c patches.c plans.c
    profiler.c ../patch/apply.c ../patch/${TICKLINE_CPU}/stack.S ../patch/${TICKLINE_CPU}/tap.S ../ring/beacon.c
    FROM tl_base tl_attempt tl_unwind tl_symbols tl_plan)
if(TICKLINE_CPU STREQUAL x86_64)
    tickline_embed(INTO tl_profiler_objects ../patch/stop.c)
endif()
tickline_embed(INTO tl_profiler_objects report.c report_json.c report_text.c report_xml.c)
