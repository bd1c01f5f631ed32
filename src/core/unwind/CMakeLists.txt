tickline_library(tl_unwind eh_frame.c expression.c local.c row.c walk.c)
