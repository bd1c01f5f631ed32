/* Starts and stops sending to a recorder that attaches while the program runs. See ring/beacon.h. */
#ifndef TL_GUEST_DOOR_H
#define TL_GUEST_DOOR_H

/* Only that of the copy which made the library, through its `answer_door`. Also in a signal handler. */
void tl_door_answer(void);

#endif
