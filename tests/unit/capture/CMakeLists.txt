tickline_library(test_captures model.c scratch.c USES tl_capture PkgConfig::cmocka)
target_include_directories(test_captures PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

foreach(name catalog damage event_index events span_walk)
    tickline_unit_test(${name} test_captures)
endforeach()
tickline_unit_test(public test_captures tl_capture_public tl_attempt)
tickline_unit_test(span_order test_captures tl_capture_public)
