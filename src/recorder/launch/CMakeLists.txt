tickline_library(tl_recorder_launch exhaustion.c family.c launch.c run.c signals.c USES tl_recorder_inject)
