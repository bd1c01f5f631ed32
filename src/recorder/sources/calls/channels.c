#include "recorder/sources/calls/channels.h"

#include "core/base/compiler.h"
#include "core/base/map.h"

static struct tl_key key_of(const uint64_t numbers[3], struct tl_bytes bytes) {
    return (struct tl_key){{numbers[0], numbers[1], numbers[2]}, {bytes}};
}

struct tl_channel *tl_channel_for(struct tl_channels *channels, enum tl_channel_family family, uint64_t first,
                                  uint64_t second, struct tl_bytes bytes) {
    uint64_t numbers[] = {family, first, second};
    struct tl_key key = key_of(numbers, bytes);
    struct tl_channel *channel = (struct tl_channel *)(uintptr_t)tl_intern_get(&channels->by_identity, key);
    if (channel) return channel;
    channel = tl_alloc(1, sizeof *channel + bytes.size);
    channel->key = ++channels->last_key;
    channel->size = bytes.size;
    memcpy(channel->numbers, numbers, sizeof numbers);
    if (bytes.size) memcpy(channel->bytes, bytes.data, bytes.size);
    tl_intern_set(&channels->by_identity, key, (uintptr_t)channel);
    TL_PUSH(&channels->all, channel);
    return channel;
}

void tl_channel_keep(struct tl_channel *channel) {
    for (; channel && !channel->is_in_use; channel = channel->peer) channel->is_in_use = true;
}

static void free_channel(struct tl_channel *channel) {
    if (channel->interests) tl_map_release(channel->interests);
    tl_free(channel->interests);
    tl_free(channel);
}

void tl_channels_sweep(struct tl_channels *channels) {
    size_t kept = 0;
    TL_EACH (item, &channels->all) {
        struct tl_channel *channel = *item;
        if (channel->is_in_use) {
            channel->is_in_use = false;
            channels->all.items[kept++] = channel;
            continue;
        }
        tl_intern_set(&channels->by_identity,
                      key_of(channel->numbers, tl_key_bytes(channel->bytes, channel->size)), 0);
        free_channel(channel);
    }
    channels->all.count = kept;
}

void tl_channels_release(struct tl_channels *channels) {
    TL_EACH (channel, &channels->all) free_channel(*channel);
    TL_RELEASE(&channels->all);
    tl_intern_release(&channels->by_identity);
}

void tl_channel_begin_write(struct tl_channel *channel, struct tl_act act) {
    channel->latest_write = act;
    channel->is_latest_read = false;
    channel->writer = act.thread;
}

void tl_channel_end_write(struct tl_channel *channel, struct tl_act act, int64_t bytes) {
    bool is_latest = channel->latest_write.thread == act.thread && channel->latest_write.start == act.start;
    if (is_latest) channel->latest_write = bytes < 0 ? (struct tl_act){0} : act;
    /* A reader often takes its writer's CPU, and is back in a wait before the write has returned. */
    if (bytes < 0 || (is_latest && channel->is_latest_read)) return;
    channel->unread_bytes += (uint64_t)bytes;
    channel->last_write = act;
    if (!channel->first_write.thread) channel->first_write = act;
}

const struct tl_act *tl_channel_waking_write(const struct tl_channel *channel, uint64_t since) {
    if (tl_act_reaches(&channel->first_write, since)) return &channel->first_write;
    if (tl_act_reaches(&channel->last_write, since)) return &channel->last_write;
    return tl_act_reaches(&channel->latest_write, since) ? &channel->latest_write : NULL;
}

void tl_channel_notice(struct tl_channel *channel) {
    channel->first_write = (struct tl_act){0};
    channel->is_latest_read = true;
}
