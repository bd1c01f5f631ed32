tickline_library(tl_recorder_preload companions.c environment.c program.c runtimes.c USES tl_recorder_system tl_symbols)

file(RELATIVE_PATH libdir_from_bindir ${full_BINDIR} ${full_LIBDIR})
set_source_files_properties(companions.c PROPERTIES COMPILE_DEFINITIONS
    TL_COMPANIONS_FROM_BINDIR="${libdir_from_bindir}/tickline")
