tickline_library(tl_recorder_stacks
    event_cost.c mapped_files.c frame_pointer.c jit.c jit_files.c machine_code.c symbolizer.c remapped.c address_space.c stack_writer.c
    stacks.c stubs.c growing_files.c guest_stacks.c
    USES tl_recorder_ingest tl_recorder_modules tl_recorder_preload tl_plan)
