cmake_minimum_required(VERSION 3.19)
# A VERSION here would become that of a parent project that has none.
project(tickline LANGUAGES C ASM)
set(PROJECT_VERSION 0.1.0)

string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} is_top)
string(COMPARE NOTEQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} is_subproject)

option(TICKLINE_ZONES_ONLY "Build just libtickline, which needs only a C compiler" ${is_subproject})
option(TICKLINE_INSTALL "Add tickline's files to the installation" ${is_top})
option(TICKLINE_TESTS "Build the unit tests" OFF)
option(TICKLINE_WERROR "Treat warnings as errors" OFF)
option(TICKLINE_SANITIZE "Build the tools with ASan and UBSan" OFF)

if(is_top)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
    endif()
endif()

if(TICKLINE_INSTALL)
    include(GNUInstallDirs)
else()
    # GNUInstallDirs writes to the cache, which would move a parent's own libraries.
    set(CMAKE_INSTALL_BINDIR bin)
    set(CMAKE_INSTALL_LIBDIR lib)
    set(CMAKE_INSTALL_INCLUDEDIR include)
endif()
foreach(kind BINDIR LIBDIR INCLUDEDIR)
    get_filename_component(full_${kind} ${CMAKE_INSTALL_${kind}} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX}/)
endforeach()

include(cmake/Targets.cmake)
if(TICKLINE_TESTS AND TICKLINE_SYSROOT)
    include(tests/arm/emulation.cmake)
endif()
include(cmake/Libraries.cmake)
if(NOT TICKLINE_ZONES_ONLY)
    include(cmake/Dependencies.cmake)
endif()

# libtickline takes sources from these, and none of their own libraries.
set(zone_folders base format ring pairing capture export guest listen easy)

# A folder may use only those before it.
foreach(folder base format ring pairing unwind patch agent capture symbols analysis export push guest runtimes listen easy plan
        profiler recorder server cli)
    if(NOT TICKLINE_ZONES_ONLY)
        add_subdirectory(src/${folder})
    elseif(folder IN_LIST zone_folders)
        add_subdirectory(src/${folder} EXCLUDE_FROM_ALL)
    endif()
endforeach()

include(cmake/Install.cmake)
if(TICKLINE_INSTALL AND NOT TICKLINE_ZONES_ONLY)
    include(cmake/Manual.cmake)
    if(is_top)
        include(cmake/Debian.cmake)
    endif()
endif()

if(TICKLINE_TESTS AND NOT TICKLINE_ZONES_ONLY)
    enable_testing()
    add_subdirectory(tests/unit)
    if(TICKLINE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL Clang)
        add_subdirectory(tests/fuzz)
    endif()
endif()
