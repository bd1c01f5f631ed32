# The settings that every target of ours shares.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})

# Names the folders that hold what is particular to the processor.
string(REGEX REPLACE "^arm64$" aarch64 TICKLINE_CPU "${CMAKE_SYSTEM_PROCESSOR}")
if(NOT TICKLINE_CPU MATCHES "^(x86_64|aarch64)$")
    message(FATAL_ERROR "tickline runs on x86_64 and aarch64, and this build is for '${CMAKE_SYSTEM_PROCESSOR}'.")
endif()

# For code that stubs call. By default Arm's atomics are calls into libgcc, whose constructor needs the C library.
set(probe_options -mgeneral-regs-only -fno-stack-protector -U_FORTIFY_SOURCE)
if(TICKLINE_CPU STREQUAL aarch64)
    list(APPEND probe_options -mno-outline-atomics)
endif()

if(is_subproject)
    # The parent's warnings are for its own code, and it may have chosen no build type.
    add_compile_options(-w $<$<CONFIG:>:-O2>)
endif()

# For code that is loaded into other people's programs, where no sanitizer runtime can follow it.
function(tickline_guest_target target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE TL_VERSION="${PROJECT_VERSION}"
        $<$<BOOL:${TICKLINE_ZONES_ONLY}>:TL_ZONES_ONLY>)
    target_include_directories(${target} SYSTEM PRIVATE ${tl_xxhash_INCLUDE_DIRS})
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wformat=2
        -Werror=switch # so that a forgotten kind of event stops every build
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes> $<$<BOOL:${TICKLINE_WERROR}>:-Werror>)
endfunction()

# For guest code that stubs call between two of the program's instructions, having saved just the integer
# registers.
function(tickline_probe_target target)
    tickline_guest_target(${target})
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${probe_options}>")
endfunction()

function(tickline_target target)
    tickline_guest_target(${target})
    if(TICKLINE_SANITIZE)
        set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
        target_compile_options(${target} PRIVATE ${flags})
        target_link_options(${target} PRIVATE ${flags})
    endif()
endfunction()

# tickline_library(NAME SOURCES... [USES LIBRARIES...]): one folder's internal static library.
function(tickline_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
    add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(${name} PUBLIC ${arg_USES})
    tickline_target(${name})
endfunction()

# tickline_companion(TARGET): a module that the command loads into programs, and finds from its own path.
function(tickline_companion target)
    set(folder ${CMAKE_INSTALL_LIBDIR}/tickline)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
        DEBUG_POSTFIX "")
    if(TICKLINE_INSTALL)
        install(TARGETS ${target} LIBRARY DESTINATION ${folder})
    endif()
endfunction()

# Guests compile some of its files again, with options of their own.
set(core ${PROJECT_SOURCE_DIR}/src/core)

# libtickline takes sources from these, and none of their own libraries.
set(zone_folders core/base core/format core/ring core/pairing core/ingest core/capture core/prof_export guest/zones
    guest/listen guest/easy)

# tickline_group(GROUP FOLDERS... [USES GROUPS...]) builds the folders of src/GROUP. tools/check_layers.py reads these calls.
function(tickline_group group)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
    list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${group}/ OUTPUT_VARIABLE folders)
    if(NOT folders)
        set(folders ${group})
    endif()
    foreach(folder ${folders})
        if(NOT TICKLINE_ZONES_ONLY)
            add_subdirectory(src/${folder})
        elseif(folder IN_LIST zone_folders)
            add_subdirectory(src/${folder} EXCLUDE_FROM_ALL)
        endif()
    endforeach()
endfunction()
