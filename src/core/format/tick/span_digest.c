#include "core/format/tick/span_digest.h"

#include "core/base/compiler.h"
#include "core/base/histogram.h"

enum { MAX_ROW_BOXES = 1 << 13 };

struct tl_site_digest *tl_site_digest_of(struct tl_site_digests *sites, uint32_t site) {
    size_t place = tl_map_get(&sites->places, site);
    if (place) return &sites->items[place - 1];
    TL_PUSH(sites, (struct tl_site_digest){.site = site});
    tl_map_set(&sites->places, site, sites->count);
    return &TL_LAST(sites);
}

void tl_site_digest_count(struct tl_site_digest *site, uint32_t bucket, uint64_t calls) {
    site->calls += calls;
    site->bucket_sum += bucket * calls;
    site->duration_sum += tl_bucket_middle(bucket) * calls;
}

uint64_t tl_site_digest_threshold(const struct tl_site_digest *site) {
    if (!site->kept) return 0;
    uint64_t least = site->longest[site->kept - 1].own;
    return site->kept == TL_LONGEST_CALLS || least < TL_LONG_CALL ? least + 1 : TL_LONG_CALL;
}

void tl_site_digest_offer(struct tl_site_digest *site, const struct tl_placed_call *call) {
    if (call->own < tl_site_digest_threshold(site)) return;
    if (site->kept == TL_LONGEST_CALLS || (site->kept && site->longest[0].own < TL_LONG_CALL)) site->kept--;
    uint32_t place = site->kept++;
    for (; place && site->longest[place - 1].own < call->own; place--)
        site->longest[place] = site->longest[place - 1];
    site->longest[place] = *call;
}

void tl_site_digests_add(struct tl_site_digests *sites, const struct tl_site_digest *part) {
    struct tl_site_digest *site = tl_site_digest_of(sites, part->site);
    site->calls += part->calls;
    site->bucket_sum += part->bucket_sum;
    site->duration_sum += part->duration_sum;
    for (uint32_t i = 0; i < part->kept; i++) tl_site_digest_offer(site, &part->longest[i]);
}

void tl_site_digests_release(struct tl_site_digests *sites) {
    TL_RELEASE(sites);
    tl_map_release(&sites->places);
}

void tl_digest_release(struct tl_digest *digest) {
    tl_box_rows_release(&digest->rows);
    tl_site_digests_release(&digest->sites);
    TL_RELEASE(&digest->resumed);
}

static void put_row(struct tl_buffer *out, const tl_box_row *row) {
    tl_put_varint(out, row->count);
    uint64_t previous = 0;
    TL_EACH (box, row) {
        tl_put_varint(out, box->start - previous);
        tl_put_varint(out, box->end - box->start);
        tl_put_varint(out, box->site);
        tl_put_varint(out, (box->count - 1) << 1 | (box->flags & TL_BOX_UNFINISHED));
        previous = box->end;
        if (box->count == 1) continue;
        tl_put_signed(out, box->longest_start - box->start);
        tl_put_varint(out, box->longest_duration);
    }
}

static void take_row(struct tl_cursor *in, struct tl_box_rows *rows, size_t depth) {
    uint64_t previous = 0;
    for (uint32_t left = tl_take_below(in, MAX_ROW_BOXES); left && !in->failed; left--) {
        uint64_t start = previous + tl_take_varint(in);
        uint64_t end = start + tl_take_varint(in);
        if (start < previous || end < start) tl_cursor_fail(in);
        struct tl_box box = tl_box_of(tl_take_below(in, TL_MAX_ID), start, end, 0);
        uint64_t others = tl_take_varint(in);
        box.flags = others & TL_BOX_UNFINISHED;
        box.count += others >> 1;
        if (box.count > 1) {
            box.flags |= TL_BOX_ROUGH;
            box.longest_start += tl_take_signed(in);
            box.longest_duration = tl_take_varint(in);
        }
        tl_box_rows_add(rows, depth, box);
        previous = end;
    }
}

static void put_site(struct tl_buffer *out, const struct tl_site_digest *site, uint64_t first) {
    tl_put_varint(out, site->site);
    tl_put_varint(out, site->calls);
    tl_put_varint(out, site->bucket_sum);
    tl_put_varint(out, site->duration_sum);
    tl_put_varint(out, site->kept);
    for (const struct tl_placed_call *call = site->longest; call < site->longest + site->kept; call++) {
        tl_put_signed(out, call->start - first);
        tl_put_varint(out, call->duration);
        tl_put_varint(out, call->duration - call->own);
        tl_put_varint(out, call->depth);
    }
}

static void take_site(struct tl_cursor *in, struct tl_site_digests *sites,
                      const struct tl_chunk_entry *entry) {
    struct tl_site_digest *site = tl_site_digest_of(sites, tl_take_below(in, TL_MAX_ID));
    site->calls = tl_take_varint(in);
    site->bucket_sum = tl_take_varint(in);
    site->duration_sum = tl_take_varint(in);
    for (uint32_t left = tl_take_below(in, TL_LONGEST_CALLS + 1); left; left--) {
        struct tl_placed_call call = {entry->first + tl_take_signed(in), .thread = entry->thread};
        call.duration = tl_take_varint(in);
        call.own = call.duration - tl_take_varint(in);
        call.depth = tl_take_below(in, UINT32_MAX);
        if (call.own > call.duration || call.duration > UINT64_MAX - call.start) tl_cursor_fail(in);
        tl_site_digest_offer(site, &call);
    }
}

void tl_put_digest(struct tl_buffer *out, const struct tl_digest *digest, uint64_t first) {
    tl_put_u8(out, digest->rows.deeper);
    tl_put_varint(out, digest->rows.rows.count);
    TL_EACH (row, &digest->rows.rows) put_row(out, row);
    tl_put_varint(out, digest->resumed.count);
    TL_EACH (time, &digest->resumed) tl_put_varint(out, *time);
    tl_put_varint(out, digest->sites.count);
    TL_EACH (site, &digest->sites) put_site(out, site, first);
}

void tl_take_digest(struct tl_cursor *in, struct tl_digest *digest, const struct tl_chunk_entry *entry) {
    digest->rows.deeper = tl_take_u8(in);
    uint32_t rows = tl_take_below(in, TL_MOST_ROWS + 1);
    for (uint32_t depth = 0; depth < rows; depth++) take_row(in, &digest->rows, depth);
    for (uint32_t left = tl_take_below(in, TL_MOST_ROWS + 1); left; left--)
        TL_PUSH(&digest->resumed, tl_take_varint(in));
    for (uint32_t left = tl_take_below(in, TL_DIGEST_SITES); left && !in->failed; left--)
        take_site(in, &digest->sites, entry);
}
