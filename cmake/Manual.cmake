# The man pages and the shells' completion, which tickline writes itself from its description of the commands.

set(TICKLINE_HOST_PROGRAM "" CACHE FILEPATH "For a cross build: a tickline of this version that runs here")

if(TICKLINE_HOST_PROGRAM)
    set(writer ${TICKLINE_HOST_PROGRAM})
elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No man pages or completion: set TICKLINE_HOST_PROGRAM or CMAKE_CROSSCOMPILING_EMULATOR")
    return()
elseif(TICKLINE_SANITIZE)
    # It must build even where sanitized programs cannot run.
    return()
else()
    set(writer tickline)
endif()

set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/_tickline
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND ${writer} help --write ${manual}
    DEPENDS ${writer}
    COMMENT "Writing the man pages and completion"
    VERBATIM)
add_custom_target(tl_manual ALL DEPENDS ${manual}/_tickline)

install(DIRECTORY ${manual}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
install(FILES ${manual}/tickline.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tickline)
install(FILES ${manual}/_tickline DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
