tickline_library(tl_recorder_preload guest_libraries.c environment.c program.c runtimes.c USES tl_recorder_system tl_symbols)

file(RELATIVE_PATH libdir_from_bindir ${full_BINDIR} ${full_LIBDIR})
set_source_files_properties(guest_libraries.c PROPERTIES COMPILE_DEFINITIONS
    TL_GUESTS_FROM_BINDIR="${libdir_from_bindir}/tickline")
