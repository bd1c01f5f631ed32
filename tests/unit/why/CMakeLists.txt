tickline_unit_test(chains tl_why test_captures)
tickline_unit_test(verdicts tl_why test_captures)
tickline_unit_test(hangs tl_why test_captures)
tickline_unit_test(random_waits tl_why test_captures)

# Wrote tests/compatibility/stalls-1.tick.
add_executable(write_stalls write_stalls.c)
set_target_properties(write_stalls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write_stalls PRIVATE tl_why test_captures tl_malloc_allocator PkgConfig::cmocka)
target_compile_definitions(write_stalls PRIVATE CMOCKA_DISABLE_DEPRECATION_WARNINGS)
tickline_target(write_stalls)
