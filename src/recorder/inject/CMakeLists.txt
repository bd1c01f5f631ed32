tickline_library(tl_recorder_inject
    check.c image.c inject.c install.c layout.c code_mappings.c resume_points.c injected_agent.c ptrace_session.c tracee.c
    ${TICKLINE_CPU}/cpu.c ${TICKLINE_CPU}/trampoline.S
    USES tl_recorder_recording tl_hold)
