#include "recorder/sources/calls/descriptors.h"

#include "core/base/text.h"
#include "recorder/system/proc.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum { MANY = 1 << 16, MOST_INTERESTS = 1 << 20 };

static const struct tl_bytes no_bytes;

static void free_descriptor(struct tl_descriptor *descriptor) {
    if (descriptor) tl_free(descriptor->name);
    tl_free(descriptor);
}

static struct tl_descriptor *get(const struct tl_map *map, uint64_t number) {
    return (struct tl_descriptor *)(uintptr_t)tl_map_get(map, number);
}

struct tl_descriptor *tl_descriptor_of(struct tl_descriptors *descriptors, uint64_t number) {
    struct tl_descriptor *descriptor = get(&descriptors->current, number);
    if (descriptor || !(descriptor = get(&descriptors->old, number))) return descriptor;
    tl_map_set(&descriptors->old, number, 0);
    tl_map_set(&descriptors->current, number, (uintptr_t)descriptor);
    return descriptor;
}

static bool may_ask_kernel(struct tl_descriptors *descriptors) {
    return descriptors->lookups_left && descriptors->lookups_left--;
}

static struct tl_channel *inode_channel(struct tl_descriptors *descriptors, uint64_t device, uint64_t inode) {
    return tl_channel_for(&descriptors->channels, TL_CHANNEL_INODE, device, inode, no_bytes);
}

struct tl_channel *tl_descriptor_locks(struct tl_descriptors *descriptors,
                                       const struct tl_descriptor *descriptor, uint32_t range) {
    return tl_channel_for(&descriptors->channels, TL_CHANNEL_LOCKS, descriptor->description.device,
                          descriptor->description.inode,
                          range ? tl_key_bytes(&range, sizeof range) : no_bytes);
}

/* A port stands for all addresses of the machine, as a socket may be bound to any. */
static struct tl_channel *address_channel(struct tl_descriptors *descriptors,
                                          const struct tl_address *address, uint32_t socket_type) {
    if (!address->family) return NULL;
    return tl_channel_for(
        &descriptors->channels, TL_CHANNEL_ADDRESS, (uint64_t)address->family, socket_type,
        tl_key_bytes(address->bytes, address->family == AF_UNIX ? address->size : sizeof(uint16_t)));
}

struct tl_channel *tl_channel_at(struct tl_descriptors *descriptors, const struct tl_address *address,
                                 uint32_t socket_type) {
    return tl_address_is_local(address) ? address_channel(descriptors, address, socket_type) : NULL;
}

static struct tl_channel *connection_channel(struct tl_descriptors *descriptors,
                                             const struct tl_address *from, const struct tl_address *to) {
    uint8_t both[2 * TL_LONGEST_ADDRESS];
    memcpy(both, from->bytes, from->size);
    memcpy(both + from->size, to->bytes, to->size);
    return tl_channel_for(&descriptors->channels, TL_CHANNEL_CONNECTION, 0, 0,
                          tl_key_bytes(both, from->size + to->size));
}

static void pair(struct tl_channel *one, struct tl_channel *other) {
    one->peer = other;
    other->peer = one;
}

/* For a connection that is gone before the kernel can be asked. Its ends belong together if they are the only
 * two that are left over between that client and that address. */
static void pair_by_address(struct tl_descriptors *descriptors, struct tl_channel *end, bool is_server,
                            uint32_t client_pid, const struct tl_address *address) {
    struct tl_key own = {{is_server, client_pid}, {tl_key_bytes(address->bytes, address->size)}}, other = own;
    other.numbers[0] = !is_server;
    struct tl_channel *partner = (struct tl_channel *)(uintptr_t)tl_intern_get(&descriptors->unpaired, other);
    struct tl_channel *rival = (struct tl_channel *)(uintptr_t)tl_intern_get(&descriptors->unpaired, own);
    if (partner && !partner->peer) pair(end, partner);
    bool is_alone = !rival || rival->peer || rival == end;
    tl_intern_set(&descriptors->unpaired, other, 0);
    tl_intern_set(&descriptors->unpaired, own, !end->peer && is_alone ? (uintptr_t)end : 0);
}

bool tl_descriptors_pair_socket(struct tl_descriptors *descriptors, uint64_t device, uint64_t inode) {
    uint64_t peer = tl_unix_peer_of(&descriptors->unix_peers, inode);
    if (peer) pair(inode_channel(descriptors, device, inode), inode_channel(descriptors, device, peer));
    return peer;
}

static void find_unix_peer(struct tl_descriptors *descriptors, const struct tl_descriptor *descriptor,
                           uint32_t pid, const struct tl_address ends[2]) {
    const struct tl_description *description = &descriptor->description;
    struct tl_channel *own = descriptor->outbox;
    if (own->peer || (may_ask_kernel(descriptors) &&
                      tl_descriptors_pair_socket(descriptors, description->device, description->inode)))
        return;
    if (ends[1].family)
        pair_by_address(descriptors, own, false, pid, &ends[1]);
    else if (ends[0].family)
        pair_by_address(descriptors, own, true, description->peer_pid, &ends[0]);
}

static void learn_socket(struct tl_descriptors *descriptors, struct tl_descriptor *descriptor, uint32_t pid,
                         bool is_new, struct tl_bytes addresses) {
    const struct tl_description *description = &descriptor->description;
    size_t own_size = TL_MIN(description->own_address_size, addresses.size);
    const struct tl_address ends[2] = {
        tl_address_read(tl_key_bytes(addresses.data, own_size)),
        tl_address_read(tl_key_bytes((const uint8_t *)addresses.data + own_size, addresses.size - own_size))};
    bool has_peer = addresses.size > own_size, is_datagram = description->socket_type == SOCK_DGRAM;
    descriptor->kind = TL_WAIT_SOCKET;
    descriptor->name = tl_address_text(&ends[ends[1].family != 0]);
    descriptor->is_tcp = has_peer && !is_datagram && ends[1].family == AF_INET6;
    descriptor->is_unix_pair =
        has_peer && !descriptor->is_tcp && (!is_datagram || !(ends[0].family || ends[1].family));
    if (descriptor->is_tcp) {
        descriptor->inbox = connection_channel(descriptors, &ends[1], &ends[0]);
        descriptor->outbox = connection_channel(descriptors, &ends[0], &ends[1]);
    } else if (descriptor->is_unix_pair) {
        descriptor->outbox = inode_channel(descriptors, description->device, description->inode);
        if (!is_new) find_unix_peer(descriptors, descriptor, pid, ends);
    } else {
        descriptor->inbox = address_channel(descriptors, &ends[0], description->socket_type);
        descriptor->outbox = tl_channel_at(descriptors, &ends[1], description->socket_type);
    }
}

/* An epoll knows a socket by the number that it had when it was added, which nginx does before it connects.
 */
static void update_interest(struct tl_descriptors *descriptors, const struct tl_descriptor *socket) {
    struct tl_descriptor *earlier =
        tl_descriptor_of(descriptors, tl_map_get(&descriptors->unconnected, socket->description.inode));
    if (!earlier) return;
    uint32_t number = earlier->number;
    tl_free(earlier->name);
    *earlier = *socket;
    earlier->number = number;
    earlier->name = socket->name ? tl_strdup(socket->name) : NULL;
}

/* All eventfds have one inode. If the process is gone, its children at least share the number. */
static struct tl_channel *eventfd_channel(struct tl_descriptors *descriptors, uint32_t pid, uint32_t fd) {
    static const char label[] = "eventfd-id:";
    char text[512];
    if (may_ask_kernel(descriptors) && tl_proc_read(NULL, text, sizeof text, "/proc/%u/fdinfo/%u", pid, fd) &&
        strstr(text, label))
        return tl_channel_for(&descriptors->channels, TL_CHANNEL_EVENTFD,
                              (uint64_t)tl_proc_labelled(text, label), 0, no_bytes);
    return tl_channel_for(&descriptors->channels, TL_CHANNEL_DESCRIPTOR, pid, fd, no_bytes);
}

static enum tl_wait_kind kind_of(uint32_t mode, const char *link) {
    static const struct {
        const char *link;
        enum tl_wait_kind kind;
    } unnamed[] = {{"anon_inode:[eventfd]", TL_WAIT_EVENTFD},
                   {"anon_inode:[timerfd]", TL_WAIT_SLEEP},
                   {"anon_inode:[signalfd]", TL_WAIT_SIGNAL},
                   {"anon_inode:[pidfd]", TL_WAIT_EXIT},
                   {"anon_inode:[eventpoll]", TL_WAIT_POLL}};
    for (size_t i = 0; i < TL_COUNT(unnamed); i++)
        if (!strcmp(link, unnamed[i].link)) return unnamed[i].kind;
    if (S_ISFIFO(mode)) return TL_WAIT_PIPE;
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode) ? TL_WAIT_FILE : TL_WAIT_OTHER;
}

static void learn_other(struct tl_descriptors *descriptors, struct tl_descriptor *descriptor, uint32_t pid,
                        struct tl_bytes link) {
    const struct tl_description *description = &descriptor->description;
    if (link.size) descriptor->name = tl_strndup(link.data, link.size);
    descriptor->kind = kind_of(description->mode, link.size ? descriptor->name : "");
    if (descriptor->kind == TL_WAIT_EVENTFD)
        descriptor->inbox = eventfd_channel(descriptors, pid, description->fd);
    if (descriptor->kind == TL_WAIT_POLL)
        descriptor->inbox =
            tl_channel_for(&descriptors->channels, TL_CHANNEL_DESCRIPTOR, pid, description->fd, no_bytes);
    if (descriptor->kind == TL_WAIT_PIPE)
        descriptor->inbox = inode_channel(descriptors, description->device, description->inode);
    descriptor->outbox = descriptor->inbox;
}

struct tl_descriptor *tl_descriptors_learn(struct tl_descriptors *descriptors, uint32_t pid, bool is_new,
                                           const uint64_t words[2], struct tl_bytes data) {
    struct tl_description description;
    /* Open calls point at a descriptor, so one whose number has come round again is left as it is. */
    if (data.size < sizeof description || !words[0] || words[0] > UINT32_MAX ||
        tl_descriptor_of(descriptors, words[0]))
        return NULL;
    memcpy(&description, data.data, sizeof description);
    struct tl_bytes rest = {(const uint8_t *)data.data + sizeof description, data.size - sizeof description};
    struct tl_descriptor *descriptor = TL_NEW(struct tl_descriptor);
    *descriptor = (struct tl_descriptor){description, .number = (uint32_t)words[0]};
    if (S_ISSOCK(description.mode))
        learn_socket(descriptors, descriptor, pid, is_new, rest);
    else
        learn_other(descriptors, descriptor, pid, rest);
    if (descriptor->kind == TL_WAIT_SOCKET) update_interest(descriptors, descriptor);
    const struct tl_descriptor *peer = words[1] ? tl_descriptor_of(descriptors, words[1]) : NULL;
    if (peer && peer->is_unix_pair && descriptor->is_unix_pair) pair(peer->outbox, descriptor->outbox);
    if (descriptor->outbox && is_new) descriptor->outbox->maker_pid = pid;
    if (descriptor->outbox && (description.status_flags & O_ACCMODE) != O_RDONLY)
        descriptor->outbox->writer_pid = pid;
    tl_map_set(&descriptors->current, words[0], (uintptr_t)descriptor);
    return descriptor;
}

void tl_descriptors_learn_path(struct tl_descriptors *descriptors, uint64_t number, struct tl_bytes path) {
    struct tl_descriptor *descriptor = tl_descriptor_of(descriptors, number);
    if (descriptor && !descriptor->name) descriptor->name = tl_strndup(path.data, path.size);
}

void tl_descriptors_note_interest(struct tl_descriptors *descriptors, const uint64_t words[2]) {
    const struct tl_descriptor *epoll = tl_descriptor_of(descriptors, (uint32_t)words[0]);
    if (!epoll || epoll->kind != TL_WAIT_POLL) return;
    struct tl_channel *channel = epoll->inbox;
    if (!channel->interests) channel->interests = TL_NEW(struct tl_map);
    /* Data that are pointers may never come again. */
    if (channel->interests->count > MOST_INTERESTS) tl_map_release(channel->interests);
    tl_map_set(channel->interests, words[1], words[0] >> 32);
    const struct tl_descriptor *target = tl_descriptor_of(descriptors, words[0] >> 32);
    if (target && target->kind == TL_WAIT_SOCKET && !target->description.peer_address_size)
        tl_map_set(&descriptors->unconnected, target->description.inode, target->number);
}

struct tl_descriptor *tl_descriptor_behind(struct tl_descriptors *descriptors,
                                           const struct tl_descriptor *epoll, uint64_t data) {
    if (!epoll || epoll->kind != TL_WAIT_POLL || !epoll->inbox->interests) return NULL;
    return tl_descriptor_of(descriptors, tl_map_get(epoll->inbox->interests, data));
}

static size_t count_of(const struct tl_descriptors *descriptors) {
    return descriptors->current.count + descriptors->old.count + descriptors->channels.all.count;
}

bool tl_descriptors_are_many(const struct tl_descriptors *descriptors) {
    return count_of(descriptors) > descriptors->usual_count + MANY;
}

static void free_all(struct tl_map *map) {
    for (size_t i = 0; i < map->capacity; i++)
        free_descriptor((struct tl_descriptor *)(uintptr_t)map->entries[i].value);
    tl_map_release(map);
}

static void drop_forgotten_interests(const struct tl_map *known, struct tl_map *interests) {
    struct tl_map kept = {0};
    for (size_t i = 0; i < interests->capacity; i++)
        if (get(known, interests->entries[i].value))
            tl_map_set(&kept, interests->entries[i].key, interests->entries[i].value);
    tl_map_release(interests);
    *interests = kept;
}

void tl_descriptors_sweep(struct tl_descriptors *descriptors) {
    free_all(&descriptors->old);
    descriptors->old = descriptors->current;
    descriptors->current = (struct tl_map){0};
    for (size_t i = 0; i < descriptors->old.capacity; i++) {
        const struct tl_descriptor *descriptor = (const void *)(uintptr_t)descriptors->old.entries[i].value;
        if (!descriptor) continue;
        tl_channel_keep(descriptor->inbox);
        tl_channel_keep(descriptor->outbox);
    }
    tl_channels_sweep(&descriptors->channels);
    TL_EACH (channel, &descriptors->channels.all)
        if ((*channel)->interests) drop_forgotten_interests(&descriptors->old, (*channel)->interests);
    tl_intern_release(&descriptors->unpaired);
    tl_map_release(&descriptors->unconnected);
    descriptors->usual_count = count_of(descriptors);
    atomic_fetch_add(descriptors->epoch, 1);
}

void tl_descriptors_release(struct tl_descriptors *descriptors) {
    free_all(&descriptors->current);
    free_all(&descriptors->old);
    tl_channels_release(&descriptors->channels);
    tl_unix_peers_release(&descriptors->unix_peers);
    tl_intern_release(&descriptors->unpaired);
    tl_map_release(&descriptors->unconnected);
}
