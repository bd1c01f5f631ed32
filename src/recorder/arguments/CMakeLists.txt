tickline_library(tl_recorder_arguments expression.c wanted.c USES tl_ring_reader tl_plan tl_format)
