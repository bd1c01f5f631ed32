# What makes up for qemu-user's gaps in a cross build's tests. See docs/arm.md.

set(from ${PROJECT_SOURCE_DIR}/tests/programs/arm)
set(to ${PROJECT_BINARY_DIR}/emulation)
file(MAKE_DIRECTORY ${to})

# emulation_part(FILE COMPILER SOURCES... FLAGS FLAGS...)
function(emulation_part file compiler)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" FLAGS)
    list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${from}/ OUTPUT_VARIABLE sources)
    add_custom_command(OUTPUT ${to}/${file} DEPENDS ${sources} ${from}/syscalls.h VERBATIM
        COMMAND ${compiler} -O2 -Wall -Wextra -Werror ${sources} ${arg_FLAGS} -o ${to}/${file})
endfunction()

emulation_part(host_side.so cc host_side.c FLAGS -shared -fPIC)
set(unhooked -shared -fPIC -nostartfiles -Wl,-T,${from}/unhooked.ld)
emulation_part(exec.so ${CMAKE_C_COMPILER} exec.c FLAGS ${unhooked} -DPARTS="${to}/")
emulation_part(rseq.so ${CMAKE_C_COMPILER} rseq.c FLAGS ${unhooked})
emulation_part(emulate cc emulate.c FLAGS -static -DPARTS="${to}/" -DC_LIBRARY_ROOT="/usr/${triplet}"
    -DLIBRARY_PATH="/usr/${triplet}/lib:${library_path}")
add_custom_target(emulation ALL DEPENDS ${to}/emulate ${to}/host_side.so ${to}/exec.so ${to}/rseq.so)

add_compile_options("$<$<COMPILE_LANGUAGE:C>:SHELL:-I${PROJECT_SOURCE_DIR}/src -include ${from}/syscalls.h>")
set(CMAKE_CROSSCOMPILING_EMULATOR ${to}/emulate)
