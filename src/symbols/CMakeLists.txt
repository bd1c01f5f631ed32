tickline_library(tl_symbols aliases.c assignments.c clones.c debuginfod.c demangle.c elf_file.c folded.c frames.c functions.c glob.c
    go.c kernel.c lines.c linkage.c module.c nearest.c parameters.c pattern.c plain_name.c plt.c types.c source.c
    USES tl_unwind tl_base PkgConfig::tl_dw PkgConfig::tl_elf PkgConfig::tl_zlib ${TICKLINE_LIBIBERTY})
