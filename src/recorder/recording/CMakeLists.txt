tickline_library(tl_recorder_recording
    abilities.c capture_file.c recording.c
    USES tl_recorder_sources tl_recorder_flight tl_recorder_hooks)
