/* Socket addresses, in a form in which both ends of a connection spell them alike. */
#ifndef TL_RECORDER_SOURCES_CALLS_ADDRESSES_H
#define TL_RECORDER_SOURCES_CALLS_ADDRESSES_H

#include "core/base/bytes.h"
#include "core/ring/call_records.h"

struct tl_address {
    int family; /* AF_UNIX, AF_INET6 for IPv4 too, or 0 if there is no address */
    size_t size;
    uint8_t bytes[TL_LONGEST_ADDRESS]; /* a path; or the port and then an IPv6 address, in network order */
};

/* `raw` is a struct sockaddr of any family, or anything at all. */
struct tl_address tl_address_read(struct tl_bytes raw);
/* Whether what is sent there stays on this machine, as far as the address shows. */
bool tl_address_is_local(const struct tl_address *address);
/* Such as "127.0.0.1:6379", "/run/db.sock" or "@abstract"; "" if there is none. Free it with tl_free. */
char *tl_address_text(const struct tl_address *address);

#endif
