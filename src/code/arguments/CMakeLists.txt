tickline_library(tl_arguments
    expression.c layout.c locations.c place.c prologue.c recipes.c usage.c value.c wanted.c
    ${TICKLINE_CPU}/convention.c ${TICKLINE_CPU}/effects.c
    USES tl_ring_reader tl_plan tl_format)
