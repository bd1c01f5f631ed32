tickline_embed(attach.c clock.c copy.c dump.c frame_marks.c handle_table.c handles.c il2cpp_style.c library.c method_choice.c
    ring_state.c runtime.c runtime_capture.c send.c site_sharing.c sites.c start.c store.c store_control.c subscriber_masks.c
    subscribers.c thread.c values.c zones.c
    ${core}/ring/guest_exports.c ${core}/ring/sites.c ${core}/ring/${TICKLINE_CPU}/port.S
    FROM tl_base tl_attempt tl_format tl_ring_writer tl_pairing tl_ingest)

add_library(tl_guest_shared OBJECT shared.c)
tickline_guest_target(tl_guest_shared)
target_link_libraries(tickline_shared PRIVATE tl_guest_shared)
