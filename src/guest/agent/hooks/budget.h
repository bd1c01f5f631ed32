/* Switches off the hooks that the recorder has found too costly. */
#ifndef TL_GUEST_AGENT_HOOKS_BUDGET_H
#define TL_GUEST_AGENT_HOOKS_BUDGET_H

/* For a thread that has filled a part of its ring. Signals are blocked. */
void tl_budget_poll(void);

#endif
