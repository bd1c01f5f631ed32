tickline_library(tl_recorder_flight
    ended.c flight.c records.c save.c store.c span_monitor.c
    USES tl_ingest tl_totals tl_zstd_codec tl_symbols Threads::Threads)
