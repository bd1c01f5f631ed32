#include "recorder/sources/calls/addresses.h"

#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/base/text.h"

#include <arpa/inet.h>
#include <string.h>

enum { PORT_SIZE = 2, IPV4_SIZE = 4, IPV6_SIZE = 16, FLOW_SIZE = 4, LOOPBACK_NET = 127 };

static const uint8_t ipv4_prefix[IPV6_SIZE - IPV4_SIZE] = {[10] = 0xff, 0xff};

static struct tl_address read_path(struct tl_cursor rest) {
    struct tl_address address = {AF_UNIX, .size = TL_MIN(rest.left, sizeof address.bytes)};
    if (!address.size) return (struct tl_address){0};
    memcpy(address.bytes, tl_take(&rest, address.size), address.size);
    /* An abstract name begins with a NUL, and may hold more. */
    if (address.bytes[0]) address.size = strnlen((const char *)address.bytes, address.size);
    return address;
}

struct tl_address tl_address_read(struct tl_bytes raw) {
    struct tl_cursor cursor = tl_cursor_over(raw.data, raw.size);
    int family = tl_take_u16(&cursor);
    if (family == AF_UNIX) return read_path(cursor);
    const uint8_t *port = tl_take(&cursor, PORT_SIZE);
    if (family == AF_INET6) tl_take(&cursor, FLOW_SIZE);
    size_t size = family == AF_INET ? IPV4_SIZE : IPV6_SIZE;
    const uint8_t *host = tl_take(&cursor, size);
    if (cursor.failed || (family != AF_INET && family != AF_INET6)) return (struct tl_address){0};
    struct tl_address address = {AF_INET6, .size = PORT_SIZE + IPV6_SIZE};
    memcpy(address.bytes, port, PORT_SIZE);
    memcpy(address.bytes + PORT_SIZE, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(address.bytes + address.size - size, host, size);
    return address;
}

/* The four bytes of an IPv4 address, or NULL. */
static const uint8_t *ipv4_of(const struct tl_address *address) {
    const uint8_t *host = address->bytes + PORT_SIZE;
    return memcmp(host, ipv4_prefix, sizeof ipv4_prefix) ? NULL : host + sizeof ipv4_prefix;
}

bool tl_address_is_local(const struct tl_address *address) {
    if (address->family != AF_INET6) return address->family == AF_UNIX;
    const uint8_t *ipv4 = ipv4_of(address), *host = address->bytes + PORT_SIZE;
    if (ipv4) return ipv4[0] == LOOPBACK_NET || !ipv4[0];
    return !memcmp(host, &in6addr_loopback, IPV6_SIZE) || !memcmp(host, &in6addr_any, IPV6_SIZE);
}

char *tl_address_text(const struct tl_address *address) {
    const char *bytes = (const char *)address->bytes;
    if (!address->family) return tl_strdup("");
    if (address->family == AF_UNIX)
        return *bytes ? tl_strndup(bytes, address->size)
                      : tl_format("@%.*s", (int)address->size - 1, bytes + 1);
    char host[INET6_ADDRSTRLEN] = "";
    const uint8_t *ipv4 = ipv4_of(address);
    inet_ntop(ipv4 ? AF_INET : AF_INET6, ipv4 ? ipv4 : address->bytes + PORT_SIZE, host, sizeof host);
    return tl_format(ipv4 ? "%s:%u" : "[%s]:%u", host, (unsigned)address->bytes[0] << 8 | address->bytes[1]);
}
