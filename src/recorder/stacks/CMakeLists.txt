tickline_library(tl_recorder_stacks
    event_cost.c files.c frame_pointer.c jit.c jit_files.c machine_code.c naming.c remapped.c space.c stack_frames.c
    stacks.c stubs.c tails.c
    USES tl_recorder_ingest tl_recorder_modules tl_recorder_preload tl_plan)
