tickline_library(tl_diff json.c text.c USES tl_text)
