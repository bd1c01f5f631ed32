include(${CMAKE_CURRENT_LIST_DIR}/../tickline/tickline-config.cmake)

if(NOT TARGET easy_profiler)
    add_library(easy_profiler INTERFACE IMPORTED)
    set_target_properties(easy_profiler PROPERTIES
        INTERFACE_LINK_LIBRARIES "tickline::easy;Threads::Threads"
        INTERFACE_COMPILE_FEATURES cxx_std_11)
endif()
