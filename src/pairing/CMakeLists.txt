tickline_library(tl_scribe accounts.c arguments.c managed.c io.c pairing.c parked.c plain.c records.c roster.c scribe.c USES tl_format)
target_sources(tl_scribe PRIVATE heap_inbox.c)
tickline_library(tl_pairing collector.c USES tl_scribe tl_ring_reader)
