add_library(tl_patch OBJECT apply.c bare.c unwinders.c)
tickline_probe_target(tl_patch)
target_compile_options(tl_patch PRIVATE -fno-builtin)
