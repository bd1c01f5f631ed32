tickline_library(tl_recorder_connect client.c remote.c USES tl_format tl_units)
