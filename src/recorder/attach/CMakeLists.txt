tickline_library(tl_recorder_attach attach.c linked_library.c target.c workers.c USES tl_recorder_inject)
