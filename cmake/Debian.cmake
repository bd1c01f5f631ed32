# `cpack` in the build folder makes one .deb of everything.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_CONTACT "The tickline authors" CACHE STRING "The maintainer of the package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler that finds the one slow call among millions")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package/debian.cmake)
set(CPACK_TICKLINE_STRIP ${CMAKE_STRIP})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Records the calls, stack samples, waits and allocations of a Linux program, and
explains its slowest calls. Holds the command, the libraries and their headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see what is opened with dlopen: libcurl for push, libmicrohttpd for the viewer, and
# libdebuginfod.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 | libcurl4t64, libmicrohttpd12 | libmicrohttpd12t64")
# The -dev packages are for linking the static libraries.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libdebuginfod1 | libdebuginfod1t64, libdw-dev, libelf-dev, libiberty-dev, liblzma-dev, libzstd-dev, libzydis-dev, zlib1g-dev")

# CPack's own shlibs file comes with a warning for each module that has no soname.
set(control ${PROJECT_BINARY_DIR}/package/debian)
set(shlibs libtickline libtickline-capture libtickline-profiler)
list(TRANSFORM shlibs APPEND " ${soversion} tickline (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/shlibs ${shlibs})
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
