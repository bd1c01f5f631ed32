/* Wildcard patterns hook nothing in this section, so tickline does not profile itself. */
SECTIONS {
    tickline_text : { *(.text .text.*) }
}
