/* What the agents' numbers for descriptors stand for, and which channels each reads and writes. */
#ifndef TL_RECORDER_SOURCES_CALLS_DESCRIPTORS_H
#define TL_RECORDER_SOURCES_CALLS_DESCRIPTORS_H

#include "core/base/map.h"
#include "core/format/tick/events.h"
#include "recorder/sources/calls/addresses.h"
#include "recorder/sources/calls/channels.h"
#include "recorder/sources/calls/unix_peers.h"

struct tl_descriptor {
    struct tl_description description;
    enum tl_wait_kind kind;
    bool is_tcp, is_unix_pair;
    bool has_locked;
    /* Use tl_descriptor_inbox for the first. Either may be NULL. */
    struct tl_channel *inbox, *outbox;
    char *name; /* its path as /proc spells it, or a socket's address; or NULL */
    uint32_t number;
};

/* Set `epoch`, and zero the rest. */
struct tl_descriptors {
    _Atomic uint32_t *epoch;
    struct tl_map current, old; /* by number: those used since the epoch last changed, and the others */
    struct tl_channels channels;
    struct tl_unix_peers unix_peers;
    struct tl_intern unpaired; /* ends of Unix connections, by side, client and address */
    struct tl_map unconnected; /* from the inode of a socket that an epoll took with no peer, to its number */
    unsigned lookups_left;     /* how often the kernel may still be asked in this round */
    size_t usual_count;        /* of descriptors and channels, after the last sweep */
};

/* The words and the data are those of a TL_SLOT_DESCRIPTOR. Returns NULL if they make no sense. */
struct tl_descriptor *tl_descriptors_learn(struct tl_descriptors *descriptors, uint32_t pid, bool is_new,
                                           const uint64_t words[2], struct tl_bytes data);
void tl_descriptors_learn_path(struct tl_descriptors *descriptors, uint64_t number, struct tl_bytes path);
/* NULL if it is not known. It lasts until tl_descriptors_sweep. */
struct tl_descriptor *tl_descriptor_of(struct tl_descriptors *descriptors, uint64_t number);

static inline struct tl_channel *tl_descriptor_inbox(const struct tl_descriptor *descriptor) {
    return descriptor->is_unix_pair ? descriptor->outbox->peer : descriptor->inbox;
}

/* The channel for the locks of the descriptor's file. `range` is the value of a TL_CALL_LOCK_FILE. The
 * channel for 0 has the releases of every range. */
struct tl_channel *tl_descriptor_locks(struct tl_descriptors *descriptors,
                                       const struct tl_descriptor *descriptor, uint32_t range);
/* The channel of the socket that is bound to a local address, or NULL. */
struct tl_channel *tl_channel_at(struct tl_descriptors *descriptors, const struct tl_address *address,
                                 uint32_t socket_type);

/* Asks the kernel for the peer of a socket, in case it is a Unix one. That cannot be asked once it is closed.
 */
bool tl_descriptors_pair_socket(struct tl_descriptors *descriptors, uint64_t device, uint64_t inode);

/* The words are those of a TL_SLOT_INTEREST. */
void tl_descriptors_note_interest(struct tl_descriptors *descriptors, const uint64_t words[2]);
/* The descriptor that an epoll has reported with that data, or NULL. */
struct tl_descriptor *tl_descriptor_behind(struct tl_descriptors *descriptors,
                                           const struct tl_descriptor *epoll, uint64_t data);

/* Whether so many are known that some are likely to be closed. */
bool tl_descriptors_are_many(const struct tl_descriptors *descriptors);
/* Forgets those that were not looked up since the last sweep, and has agents describe the rest again. Look up
 * those of open calls first, and keep their channels. */
void tl_descriptors_sweep(struct tl_descriptors *descriptors);
void tl_descriptors_release(struct tl_descriptors *descriptors);

#endif
