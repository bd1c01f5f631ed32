# The public libraries, shared and static. Each has its own build of the internal libraries that it uses, without
# sanitizers. All of one is linked into one object first, in which only the public names are global, so that none can
# clash with a program's own, or with another of these libraries.

set(soversion 0)

# tickline_linkable(NAME OBJECTS [USES LIBRARIES...]) makes the object library OBJECTS, and from it NAME_shared and
# NAME_static.
function(tickline_linkable name objects)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" USES)
    add_library(${objects} OBJECT)
    tickline_guest_target(${objects})
    # A tail call would make a hooked caller's end depend on following our code.
    target_compile_options(${objects} PRIVATE -fno-lto -fno-sanitize=all -fno-optimize-sibling-calls)

    set(whole ${PROJECT_BINARY_DIR}/${name}.o)
    set(script ${PROJECT_SOURCE_DIR}/cmake/prelink.ld)
    add_custom_command(OUTPUT ${whole}
        COMMAND ${CMAKE_LINKER} -r -T ${script} -o ${whole} $<TARGET_OBJECTS:${objects}>
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${whole}
        DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> ${script}
        COMMAND_EXPAND_LISTS)
    add_custom_target(${objects}_whole DEPENDS ${whole})

    foreach(kind shared static)
        string(TOUPPER ${kind} type)
        add_library(${name}_${kind} ${type} ${whole})
        add_dependencies(${name}_${kind} ${objects}_whole)
        target_link_libraries(${name}_${kind} PRIVATE ${arg_USES})
        set_target_properties(${name}_${kind} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
            ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
        target_include_directories(${name}_${kind} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    endforeach()
    set_target_properties(${name}_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
    target_link_options(${name}_shared PRIVATE
        LINKER:-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endfunction()

# tickline_embed([INTO OBJECTS] SOURCES... [FROM TARGETS...]) adds these, and the sources of those internal libraries,
# to libtickline or to the library that is made from OBJECTS.
function(tickline_embed)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" INTO FROM)
    if(NOT arg_INTO)
        set(arg_INTO tl_guest_objects)
    endif()
    target_sources(${arg_INTO} PRIVATE ${arg_UNPARSED_ARGUMENTS})
    foreach(target ${arg_FROM})
        get_target_property(folder ${target} SOURCE_DIR)
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources EXCLUDE REGEX "^\\$<")
        list(TRANSFORM sources PREPEND ${folder}/)
        target_sources(${arg_INTO} PRIVATE ${sources})
    endforeach()
endfunction()

# libtickline needs just libc.
tickline_linkable(tickline tl_guest_objects)
