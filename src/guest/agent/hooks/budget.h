/* Switches off the hooks that the recorder has found too costly. */
#ifndef TL_GUEST_AGENT_HOOKS_BUDGET_H
#define TL_GUEST_AGENT_HOOKS_BUDGET_H

/* The ring's writer calls this, with signals blocked, whenever a thread has filled a part of its ring. */
void tl_budget_poll(void);

#endif
