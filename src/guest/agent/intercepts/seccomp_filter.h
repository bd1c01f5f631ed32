/* Works out what a seccomp filter that the program is about to install will forbid. */
#ifndef TL_GUEST_AGENT_INTERCEPTS_SECCOMP_FILTER_H
#define TL_GUEST_AGENT_INTERCEPTS_SECCOMP_FILTER_H

#include <linux/filter.h>
#include <stdint.h>

/* The TL_CALLS_* of core/ring/state.h. All of them, if it cannot tell. */
uint32_t tl_seccomp_filter_forbids(const struct sock_fprog *filter);

#endif
