# libFuzzer's targets. They link the objects of the build that they are in, which only ./dev fuzz makes with coverage.

# libtickline has no sanitizers, so the files that parse are compiled again, and the others taken as they are.
set(listener_parsers connection requests server switch_log)
list(JOIN listener_parsers | pattern)
set(guest "$<FILTER:$<TARGET_OBJECTS:tl_guest_objects>,INCLUDE,/src/(guest/zones|guest/listen|core/ring)/[^.]*\\.[cS]\\.o$>")
list(TRANSFORM listener_parsers REPLACE .+ ${PROJECT_SOURCE_DIR}/src/guest/listen/\\0.c)

add_executable(fuzzer captures.c collector.c commands.c connect.c dwo.c eh_frame.c elf.c expressions.c http.c http_guards.c
    jit.c library.c listener.c mailbox.c main.c perf_ring.c proc.c rings.c sample.c tick_mutator.c ${listener_parsers}
    "$<FILTER:${guest},EXCLUDE,/listen/(${pattern})\\.c>" "$<FILTER:$<TARGET_OBJECTS:tickline>,EXCLUDE,/main\\.c>")
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
get_target_property(libraries tickline LINK_LIBRARIES)
list(REMOVE_ITEM libraries tl_malloc_allocator)
# Jansson is an independent parser, which checks the JSON that tickline writes.
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(fuzzer PRIVATE test_kernel_records tl_attempt tl_capture_public ${libraries} PkgConfig::jansson)
tickline_target(fuzzer)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_compile_definitions(fuzzer PRIVATE CAPTURES="${PROJECT_SOURCE_DIR}/tests/captures/"
    SAMPLE_LIBRARY="$<TARGET_FILE:sample_shapes>"
    SAMPLE_PROGRAMS="$<TARGET_FILE:sample_relr>","$<TARGET_FILE:sample_fixed>","$<TARGET_FILE:sample_arguments>")
add_executable(sample_arguments ../programs/arguments/kept.c)
symbols_sample(sample_arguments)
target_compile_definitions(sample_arguments PRIVATE noipa=noinline)
# It then has .debug_frame.
target_compile_options(sample_arguments PRIVATE -fno-asynchronous-unwind-tables)

set(split ${CMAKE_CURRENT_BINARY_DIR}/split)
set(split_source ${PROJECT_SOURCE_DIR}/tests/programs/arguments/kept.c)
set(split_files ${split}.kept)
find_program(TICKLINE_DWP llvm-dwp)
if(TICKLINE_DWP)
    set(packaging COMMAND ${TICKLINE_DWP} ${split}.dwo -o ${split}.package)
    list(APPEND split_files ${split}.package)
endif()
# Under other names, lest the program find them.
add_custom_command(OUTPUT ${split} ${split_files}
    COMMAND ${CMAKE_C_COMPILER} -O2 -g -gsplit-dwarf -Dnoipa=noinline -c ${split_source} -o ${split}.o
    COMMAND ${CMAKE_C_COMPILER} ${split}.o -o ${split} ${packaging}
    COMMAND ${CMAKE_COMMAND} -E rename ${split}.dwo ${split}.kept
    DEPENDS ${split_source})
list(JOIN split_files [[","]] split_files)
set_source_files_properties(dwo.c PROPERTIES OBJECT_DEPENDS ${split}
    COMPILE_DEFINITIONS "SPLIT_PROGRAM=\"${split}\";SPLIT_FILES=\"${split_files}\"")
add_dependencies(fuzzer sample_shapes sample_relr sample_fixed sample_arguments)

# Each target, and its number of runs in ./dev test. The options leave out what differs from run to run;
# leaks are still found, at the exit.
foreach(entry tick:100 prof:30 syscap:30 listener:100 connect:100 switch_log:200 collector:50 rings:100 mailbox:100
        perf_ring:200 perf_map:100 jitdump:100 eh_frame:1000 elf:50 dwo:200 proc:200 expressions:300 http:200 http_guards:100)
    string(REGEX MATCH "(.+):(.+)" entry ${entry})
    string(APPEND each_target "X(${CMAKE_MATCH_1})")
    add_test(NAME fuzz/${CMAKE_MATCH_1} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} ${CMAKE_MATCH_1}
        -seed=1 -runs=${CMAKE_MATCH_2} -keep_seed=1 -use_cmp=0 -use_memmem=0 -reload=0 -detect_leaks=0)
    set_tests_properties(fuzz/${CMAKE_MATCH_1} PROPERTIES TIMEOUT 300)
endforeach()
# libFuzzer will not start if no code at all tells it of coverage.
set_source_files_properties(main.c PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link
    COMPILE_DEFINITIONS EACH_TARGET=${each_target})
