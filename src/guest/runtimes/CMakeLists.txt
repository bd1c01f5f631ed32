# tickline_adapter(NAME SOURCES...) makes libtickline-NAME.so, beside the agent.
function(tickline_adapter name)
    set(target tickline-${name})
    add_library(${target} MODULE ${ARGN} adapter.c ${core}/ring/guest_exports.c)
    tickline_guest_target(${target})
    target_link_libraries(${target} PRIVATE tickline_static ${CMAKE_DL_LIBS})
    target_link_options(${target} PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--exclude-libs,ALL)
    tickline_companion(${target})
endfunction()

tickline_adapter(mono mono.c)
tickline_adapter(il2cpp il2cpp.c)
# Its dlsym must end in a tail call, in every build type.
set_source_files_properties(il2cpp.c PROPERTIES COMPILE_OPTIONS "-O2;-foptimize-sibling-calls")
tickline_adapter(boehm boehm.c redirect.c)
tickline_adapter(lua lua/api.c lua/attach.c lua/calls.c lua/collections.c lua/memory.c lua/names.c lua/trial.c
    dispatch_cost.c redirect.c)
tickline_adapter(python python/api.c python/calls.c python/code.c python/greenlets.c python/module.c python/open_calls.c
    python/trial.c dispatch_cost.c)

set(python_folder ${CMAKE_INSTALL_LIBDIR}/tickline/python)
configure_file(python/sitecustomize.py ${PROJECT_BINARY_DIR}/${python_folder}/sitecustomize.py COPYONLY)
if(TICKLINE_INSTALL)
    install(FILES python/sitecustomize.py DESTINATION ${python_folder})
endif()

# Its counters' sites name their file, which must not hold the way to the sources.
set_source_files_properties(dispatch_cost.c PROPERTIES COMPILE_OPTIONS -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
