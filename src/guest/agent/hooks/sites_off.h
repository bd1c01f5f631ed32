/* The sites whose hooks have been switched off for costing too much. */
#ifndef TL_GUEST_AGENT_HOOKS_SITES_OFF_H
#define TL_GUEST_AGENT_HOOKS_SITES_OFF_H

#include <stdbool.h>
#include <stdint.h>

/* Any thread, with no lock. */
bool tl_site_is_off(uint32_t site);
/* Adds these, under the modules' lock. False if there is no memory. */
bool tl_sites_off_add(const uint32_t *sites, uint32_t count);

#endif
