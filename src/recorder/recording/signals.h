/* Signals that reach the recorder are meant for the program. This passes them on, and notes those that the
 * main thread must act on. */
#ifndef TL_RECORDER_RECORDING_SIGNALS_H
#define TL_RECORDER_RECORDING_SIGNALS_H

#include "core/ring/arena.h"

#include <sys/types.h>

/* From now on signals are passed on to `program`, and end a tl_arena_sleep. Call it after the fork, so that
 * the program inherits the dispositions and the mask that we were started with. */
void tl_signals_take_over(const struct tl_arena_view *view, pid_t program);
/* Call it before tl_signals_take_over. Then SIGUSR1 is not passed on, but asks for a save. */
void tl_signals_keep_for_saving(void);
/* Stops passing signals on: the program has ended, and its pid may be reused. */
void tl_signals_forget_program(void);
/* Blocks the signals. Call it before the arena is unmapped, since their handler uses it. */
void tl_signals_let_go(void);

/* Whether a child has ended since the last call. */
bool tl_signals_child_ended(void);
/* Whether a save has been asked for since the last call. */
bool tl_signals_take_save(void);
/* Whether SIGTERM or SIGHUP has ever come. */
bool tl_signals_terminated(void);
/* The last of SIGINT, SIGQUIT, SIGTERM and SIGHUP to come since the last call, or 0. */
int tl_signals_take_interrupt(void);

#endif
