tickline_linkable(tickline-profiler tl_profiler_objects USES dw elf lzma z zstd ${decoder_libraries} iberty)
target_link_libraries(tickline-profiler_shared PRIVATE tl_character_classes)

# What runs between two of the program's instructions, with just the integer registers saved.
set(in_probes profile.c calls.c interruptions.c lookup.c probe.c readings.c suspended.c threads.c ${TICKLINE_CPU}/user_code.c
    ../patch/bare.c ../patch/unwinders.c)
set(finishing ${core}/hold/call_shapes.c ${core}/hold/cut_call.c ../patch/finish.c)
set_source_files_properties(${in_probes} ${finishing} PROPERTIES COMPILE_OPTIONS "${probe_options};-fno-builtin")

tickline_embed(INTO tl_profiler_objects ${in_probes} engine.c invocation.c loaded.c lock.c meters.c modules.c owner.c patches.c
    plans.c profiler.c report_tree.c tail_calls.c
    ../patch/apply.c ../patch/${TICKLINE_CPU}/stack.S ../patch/${TICKLINE_CPU}/tap.S ${core}/ring/guest_exports.c
    FROM tl_base tl_json tl_attempt tl_unwind tl_symbols tl_plan)
if(TICKLINE_CPU STREQUAL x86_64)
    # For finisher_copy.c to embed.
    add_library(tl_finisher MODULE ${core}/hold/call_shapes.c ../patch/finish.c ../patch/x86_64/finish.S)
    tickline_probe_target(tl_finisher)
    target_link_options(tl_finisher PRIVATE -nostdlib -s LINKER:-z,defs,-z,noseparate-code,-e,tl_finisher)
    add_dependencies(tl_profiler_objects tl_finisher)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/finisher.so)
    add_custom_command(OUTPUT ${image} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tl_finisher> ${image} DEPENDS tl_finisher)
    set_source_files_properties(../patch/finisher_copy.c PROPERTIES OBJECT_DEPENDS ${image}
        COMPILE_DEFINITIONS TL_FINISHER_IMAGE="${image}")
    tickline_embed(INTO tl_profiler_objects ${finishing} ../patch/finisher_copy.c ../patch/stop.c ../patch/x86_64/finish.S)
endif()
tickline_embed(INTO tl_profiler_objects report.c report_json.c report_text.c report_xml.c)
