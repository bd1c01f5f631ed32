tickline_library(tl_list output.c USES tl_text tl_plan)
