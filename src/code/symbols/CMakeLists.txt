tickline_library(tl_symbols addresses.c aliases.c assignments.c clones.c debug_files.c debug_frame.c debuginfod.c demangle.c
    dwo_file.c elf_file.c folded.c functions.c glob.c go.c kernel.c libdw_memory.c lines.c linkage.c module.c nearest.c
    parameters.c pattern.c plain_name.c plt.c sections.c source.c split.c types.c units.c unwind_info.c
    USES tl_unwind tl_base PkgConfig::tl_dw PkgConfig::tl_elf PkgConfig::tl_lzma PkgConfig::tl_zlib PkgConfig::tl_zstd
    ${TICKLINE_LIBIBERTY})

# Each shipped binary that demangles links this object directly. From an archive it would come too late for the
# linker, and inside a public library's one object its name would be local.
add_library(tl_character_classes OBJECT character_classes.c)
tickline_guest_target(tl_character_classes)
