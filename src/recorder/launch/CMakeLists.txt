tickline_library(tl_recorder_launch process_tree.c launch.c run.c USES tl_recorder_inject)
