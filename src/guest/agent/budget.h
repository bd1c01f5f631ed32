/* Switches off the hooks that the recorder has found too costly. */
#ifndef TL_GUEST_AGENT_BUDGET_H
#define TL_GUEST_AGENT_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

/* For a thread that has filled a part of its ring. Signals are blocked. */
void tl_budget_poll(void);
bool tl_budget_is_off(uint32_t site);

#endif
