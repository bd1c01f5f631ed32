tickline_library(tl_zstd_codec compression.c USES tl_base PkgConfig::tl_zstd)
