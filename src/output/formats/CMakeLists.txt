tickline_library(tl_export_formats file.c formats.c USES tl_export tl_view)
