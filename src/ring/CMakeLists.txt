tickline_library(tl_ring_reader reader.c sites.c USES tl_base)

add_library(tl_ring_writer OBJECT claim.c writer.c)
tickline_probe_target(tl_ring_writer)
