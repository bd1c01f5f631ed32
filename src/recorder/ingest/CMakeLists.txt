tickline_library(tl_recorder_ingest collector.c metadata.c sink.c USES tl_recorder_system tl_ingest)
