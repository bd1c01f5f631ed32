tickline_library(tl_recorder_inject
    check.c image.c inject.c install.c layout.c maps.c places.c resident.c session.c tracee.c
    ${TICKLINE_CPU}/cpu.c ${TICKLINE_CPU}/trampoline.S
    USES tl_recorder_recording tl_hold)
