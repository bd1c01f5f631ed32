# Run by cpack on the staged files: Debian's conventions, where they differ from a plain installation.

if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(usr ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

file(GLOB pages ${usr}/share/man/man1/*.1)
if(pages)
    run(gzip -9n ${pages})
    file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
endif()

file(GLOB_RECURSE archives ${usr}/*.a)
run(${CPACK_TICKLINE_STRIP} --strip-debug --enable-deterministic-archives ${archives})
