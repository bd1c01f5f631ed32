/* For work that needs more stack than a thread of the program may have. */
#ifndef TL_GUEST_PATCH_STACK_H
#define TL_GUEST_PATCH_STACK_H

/* `top` is the end of the other stack, and a multiple of 16. */
void tl_call_on_stack(void *argument, void (*function)(void *argument), void *top);

#endif
