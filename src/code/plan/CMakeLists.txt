tickline_library(tl_plan assembly.c body.c callees.c fragments.c inline_calls.c islands.c layout.c planner.c probes.c space.c
    survey.c undo.c unwind_table.c wishes.c wraps.c allocators.c ${TICKLINE_CPU}/decode.c ${TICKLINE_CPU}/stubs.c
    choices.c twins.c unlisted.c unwinders.c coroutines.c references.c ${TICKLINE_CPU}/future_state.c
    listing.c patch_state.c serialize.c system_calls.c wish_list.c
    USES tl_symbols ${TICKLINE_ZYDIS})
if(TICKLINE_CPU STREQUAL x86_64)
    target_sources(tl_plan PRIVATE x86_64/forms.c)
endif()
