enable_language(CXX)

# The files that the tests read. None is run.
function(symbols_sample name)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} C_VISIBILITY_PRESET default)
    target_compile_options(${name} PRIVATE -g -O1)
    target_link_options(${name} PRIVATE ${ARGN})
endfunction()

foreach(kind pie fixed relr static)
    add_executable(sample_${kind} programs/first.c programs/second.c)
endforeach()
symbols_sample(sample_pie -pie LINKER:--build-id)
symbols_sample(sample_fixed -no-pie LINKER:--build-id=none,--hash-style=sysv -rdynamic)
symbols_sample(sample_relr -pie LINKER:-z,pack-relative-relocs,--build-id=md5)
symbols_sample(sample_static -static)
add_library(sample_shapes SHARED programs/shapes.cpp)
set_target_properties(sample_shapes PROPERTIES VERSION 1.2.3 SOVERSION 1)
symbols_sample(sample_shapes)

# NAME.linked has its own debug file. NAME.stale names one that has since been replaced by another build's.
foreach(name sample_pie sample_fixed)
    add_dependencies(${name} sample_relr)
    add_custom_command(TARGET ${name} POST_BUILD WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
        COMMAND ${CMAKE_OBJCOPY} --strip-all ${name} ${name}.stripped
        COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${name} ${name}.debug
        COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${name} ${name}.other
        COMMAND ${CMAKE_OBJCOPY} --add-gnu-debuglink=${name}.debug ${name}.stripped ${name}.linked
        COMMAND ${CMAKE_OBJCOPY} --add-gnu-debuglink=${name}.other ${name}.stripped ${name}.stale
        COMMAND ${CMAKE_OBJCOPY} --only-keep-debug sample_relr ${name}.other)
endforeach()

foreach(name module pattern damage)
    tickline_unit_test(${name} tl_symbols ${CMAKE_DL_LIBS})
    target_compile_definitions(test_symbols_${name} PRIVATE SAMPLES="${CMAKE_CURRENT_BINARY_DIR}/")
    add_dependencies(test_symbols_${name} sample_pie sample_fixed sample_static sample_shapes)
endforeach()
