tickline_library(tl_base array.c buffer.c clock.c crc32c.c error.c files.c hash.c histogram.c intern.c key.c map.c own_module.c
    proc_lines.c replace.c seccomp.c text.c utf8.c)
# Apart from tl_base, all of which the public libraries take in.
tickline_library(tl_units units.c USES tl_base)
tickline_library(tl_json json.c real_text.c USES tl_base)

# memory.h on top of malloc. Each final program or library links one allocator.
add_library(tl_malloc_allocator OBJECT malloc_allocator.c)
tickline_target(tl_malloc_allocator)
add_library(tl_attempt OBJECT attempt.c)
tickline_target(tl_attempt)
