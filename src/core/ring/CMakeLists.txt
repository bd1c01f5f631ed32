tickline_library(tl_ring_reader pieces.c reader.c sites.c USES tl_base)

add_library(tl_ring_writer OBJECT claim.c clock.c confine.c join.c pieces.c state.c writer.c)
tickline_probe_target(tl_ring_writer)
