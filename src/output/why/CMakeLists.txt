tickline_library(tl_why json.c text.c USES tl_text)
