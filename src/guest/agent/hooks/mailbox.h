/* The agent's end of core/protocol/mailbox.h. */
#ifndef TL_GUEST_AGENT_HOOKS_MAILBOX_H
#define TL_GUEST_AGENT_HOOKS_MAILBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sends what `write_request` writes, which returns its size or 0 if TL_MAIL_CAPACITY is too little. Returns
 * the answer, for tl_mail_release; or NULL if the recorder is gone or stands still. */
uint8_t *tl_mail_ask(size_t (*write_request)(uint8_t *bytes, void *context), void *context, size_t *size);
void tl_mail_release(uint8_t *answer, size_t size);
/* Sends a request and does not wait. The recorder has to free the mailbox. */
bool tl_mail_post(size_t (*write_request)(uint8_t *bytes, void *context), void *context);

#endif
