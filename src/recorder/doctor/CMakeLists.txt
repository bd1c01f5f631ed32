tickline_library(tl_recorder_doctor checks.c self_test.c USES tl_recorder_sources)
