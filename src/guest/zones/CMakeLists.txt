tickline_embed(clock.c copy.c attach.c dump.c frame_marks.c library.c sites.c store.c thread.c values.c zones.c
    handles.c il2cpp_style.c method_choice.c runtime.c runtime_capture.c subscribers.c
    ${core}/ring/guest_exports.c ${core}/ring/sites.c ${core}/ring/${TICKLINE_CPU}/port.S
    FROM tl_base tl_attempt tl_format tl_ring_writer tl_pairing tl_ingest)

add_library(tl_guest_shared OBJECT shared.c)
tickline_guest_target(tl_guest_shared)
target_link_libraries(tickline_shared PRIVATE tl_guest_shared)
