tickline_library(tl_scribe accounts.c arguments.c coroutines.c heap_inbox.c io.c managed.c pairing.c parked.c plain.c records.c
    roster.c scribe.c unfinished.c USES tl_format)
tickline_library(tl_pairing collector.c USES tl_scribe tl_ring_reader)
