# Names the public libraries, and installs them with their headers, and with
# pkg-config modules and CMake packages that can be moved afterwards.

include(CMakePackageConfigHelpers)

set(package_sources ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_files ${PROJECT_BINARY_DIR}/package)
file(RELATIVE_PATH include_from_lib ${full_LIBDIR} ${full_INCLUDEDIR})

# tickline_module(NAME DESCRIPTION [TARGETS LIBRARIES...] [REQUIRES MODULES...] [DEFINES NAMES...] [PRIVATE FLAGS...])
# makes the pkg-config module NAME, and the CMake target tickline::X for tickline-X. TARGETS are its own library,
# shared and then static; the static one becomes tickline::X_static. PRIVATE is what linking that one takes.
function(tickline_module name description)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "TARGETS;REQUIRES;DEFINES;PRIVATE")
    string(REGEX REPLACE "^tickline-" "" short ${name})
    list(TRANSFORM arg_REQUIRES REPLACE "^tickline-" "" OUTPUT_VARIABLE required)
    set(suffixes "" _static)
    foreach(suffix target IN ZIP_LISTS suffixes arg_TARGETS)
        if(NOT target)
            set(target tickline_${short}${suffix})
            add_library(${target} INTERFACE)
        endif()
        set_target_properties(${target} PROPERTIES EXPORT_NAME ${short}${suffix})
        target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
        target_compile_definitions(${target} INTERFACE ${arg_DEFINES})
        foreach(other IN LISTS required)
            set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES tickline::${other}${suffix})
        endforeach()
        add_library(tickline::${short}${suffix} ALIAS ${target})
        if(TICKLINE_INSTALL)
            install(TARGETS ${target} EXPORT tickline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
        endif()
    endforeach()
    if(NOT TICKLINE_INSTALL)
        return()
    endif()

    if(arg_TARGETS)
        set(libs "-L\${libdir} -l${name}")
    endif()
    list(TRANSFORM arg_DEFINES PREPEND -D)
    foreach(field REQUIRES DEFINES PRIVATE)
        list(JOIN arg_${field} " " ${field})
    endforeach()
    configure_file(${package_sources}/module.pc.in ${package_files}/${name}.pc @ONLY)
    install(FILES ${package_files}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

tickline_module(tickline "Zones, values, counters and frames" TARGETS tickline_shared tickline_static PRIVATE -pthread)
tickline_module(tickline-easy "A drop-in for easy_profiler" REQUIRES tickline DEFINES BUILD_WITH_EASY_PROFILER)
if(NOT TICKLINE_ZONES_ONLY)
    tickline_module(tickline-capture "Reads and writes captures"
        TARGETS tickline-capture_shared tickline-capture_static PRIVATE -lzstd -lz -pthread)
    list(TRANSFORM decoder_libraries PREPEND -l OUTPUT_VARIABLE decoder_flags)
    tickline_module(tickline-profiler "The in-process profiler"
        TARGETS tickline-profiler_shared tickline-profiler_static PRIVATE -ldw -lelf -llzma -lz -lzstd ${decoder_flags} -liberty -pthread)
endif()

if(NOT TICKLINE_INSTALL)
    return()
endif()

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/tickline)
if(TICKLINE_ZONES_ONLY)
    install(FILES LICENSE DESTINATION ${documents} RENAME copyright)
else()
    file(READ LICENSE license)
    configure_file(${package_sources}/copyright.in ${package_files}/copyright @ONLY)
    install(FILES ${package_files}/copyright DESTINATION ${documents})
    install(DIRECTORY docs/ DESTINATION ${documents})
    install(TARGETS tickline)
endif()

install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT tickline NAMESPACE tickline:: FILE tickline-targets.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tickline)

function(tickline_package name version)
    write_basic_package_version_file(${package_files}/${name}-config-version.cmake VERSION ${version}
        COMPATIBILITY AnyNewerVersion)
    install(FILES ${package_sources}/${name}-config.cmake ${package_files}/${name}-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/${name})
endfunction()

tickline_package(tickline ${PROJECT_VERSION})
tickline_package(easy_profiler 2.1.0)
