tickline_unit_test(containers tl_base)
tickline_unit_test(json tl_json m)

# A locale for that test. localedef complains of the categories that it lacks, and still writes LC_NUMERIC.
execute_process(COMMAND localedef -c -f UTF-8 -i ${CMAKE_CURRENT_SOURCE_DIR}/wide_point.locale
    ${CMAKE_CURRENT_BINARY_DIR}/wide_point OUTPUT_QUIET ERROR_QUIET)
target_compile_definitions(test_base_json PRIVATE LOCALES="${CMAKE_CURRENT_BINARY_DIR}")
