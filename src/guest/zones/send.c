#include "guest/zones/send.h"

#include "guest/zones/store.h"

static void send_to_recorder(const struct tl_library *library, struct tl_raw_event *event) {
    struct tl_port port = library->agent ? library->agent_port : tl_own_port(library);
    if (tl_port_try(&port, event)) return;
    if (library->attach_count)
        tl_write_attached(event);
    else
        tl_recorder_calls(library)->write_event(event);
}

__attribute__((noinline)) void tl_send(const struct tl_library *library, unsigned route,
                                       struct tl_raw_event *event) {
    if (route & TL_TO_RECORDER) send_to_recorder(library, event);
    if (!(route & TL_TO_MEMORY)) return;
    struct tl_port port = tl_memory_port(library);
    if (!tl_port_try(&port, event)) tl_store_write(event);
}

void tl_report_fault(const struct tl_library *library, enum tl_fault fault) {
    tl_send(library, library->attach_control.active,
            &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_FAULT, fault)});
}
