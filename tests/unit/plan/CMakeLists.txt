# These work on bytes alone, so they are tested on every processor.
tickline_unit_test(aarch64 tl_symbols)
foreach(source aarch64/decode.c aarch64/stubs.c assembly.c serialize.c unwind_table.c)
    target_sources(test_plan_aarch64 PRIVATE ${PROJECT_SOURCE_DIR}/src/code/plan/${source})
endforeach()

if(TICKLINE_CPU STREQUAL x86_64)
    tickline_unit_test(forms tl_plan)
endif()
