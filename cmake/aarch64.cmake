# A toolchain file for building on Debian or Ubuntu for 64-bit Arm. The cross compiler brings the C library.
# TICKLINE_SYSROOT is a folder with the other libraries, which tools/arm_sysroot.sh fills.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triplet aarch64-linux-gnu)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)

get_filename_component(sysroot ${CMAKE_CURRENT_LIST_DIR}/../build/arm-sysroot ABSOLUTE)
set(TICKLINE_SYSROOT ${sysroot} CACHE PATH "Libraries for arm64")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TICKLINE_SYSROOT)
set(libraries ${TICKLINE_SYSROOT}/usr/lib/${triplet})
set(library_path ${libraries}:${TICKLINE_SYSROOT}/lib/${triplet})

set(CMAKE_FIND_ROOT_PATH ${TICKLINE_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${TICKLINE_SYSROOT})

set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${TICKLINE_SYSROOT}/usr/include ${TICKLINE_SYSROOT}/usr/include/${triplet})
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L${libraries} -Wl,-rpath-link,${library_path}")
endforeach()
