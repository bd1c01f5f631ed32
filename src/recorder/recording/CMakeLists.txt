tickline_library(tl_recorder_recording
    capture_file.c out_of_memory.c recording.c run_options.c signals.c
    USES tl_recorder_sources tl_recorder_flight tl_recorder_hooks)
