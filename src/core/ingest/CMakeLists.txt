tickline_library(tl_ingest
    call_queue.c heap_queue.c ingester.c managed.c ring_records.c stack_definitions.c tasks.c thread_table.c unfinished.c
    USES tl_pairing)
# libtickline has no use for this one.
tickline_library(tl_ingest_sysprof sysprof_notes.c USES tl_ingest)
