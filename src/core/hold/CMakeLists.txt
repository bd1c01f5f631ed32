# Guests compile these again, with the options that their probes need.
tickline_library(tl_hold call_shapes.c cut_call.c USES tl_base)
