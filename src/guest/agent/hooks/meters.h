/* Reads the meters of `record --meter` in probes. */
#ifndef TL_GUEST_AGENT_HOOKS_METERS_H
#define TL_GUEST_AGENT_HOOKS_METERS_H

#include <stdbool.h>
#include <stdint.h>

/* A bit for each enum tl_span_meter that is wanted. Set before any probe runs. */
extern uint32_t tl_meters_chosen;

/* Writes a TL_SLOT_METERS for the event that is to follow at `sp`. */
void tl_meters_record(uint64_t sp);

/* An allocating function is entered, with its return address at `sp`. Those that it calls do not count. */
void tl_meters_enter_allocator(uint64_t sp);
/* Whether the thread is in an allocating function that would end if control left the stack at `sp`. */
bool tl_meters_allocator_ends_at(uint64_t sp);
void tl_meters_leave_allocator(void);

#endif
