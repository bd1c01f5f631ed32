/* Wildcard patterns hook nothing in this section. */
SECTIONS {
    tickline_text : { *(.text .text.*) }
} INSERT BEFORE .text;
