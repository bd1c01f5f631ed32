tickline_library(tl_recorder_launch family.c launch.c run.c USES tl_recorder_inject)
