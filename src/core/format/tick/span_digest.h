/* A digest summarises a run of one thread's consecutive span chunks, so that a zoomed-out timeline need not
 * decode them. It holds a coarse picture and each site's longest calls. A span belongs to the run in which it
 * ends. Times are ticks, and sites are ids. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_DIGEST_H
#define TL_CORE_FORMAT_TICK_SPAN_DIGEST_H

#include "core/base/map.h"
#include "core/format/tick/chunk.h"
#include "core/format/tick/span_boxes.h"

enum {
    TL_DIGEST_CELLS = 256, /* a digest's grain is at most its length / this, unless it has too many boxes */
    TL_DIGEST_SITES = 1 << 15, /* a run with this many sites gets no digest */
    TL_LONGEST_CALLS = 5,
    TL_LONG_CALL = 8192, /* in ticks; of shorter calls, a site keeps only the longest */
};

struct tl_placed_call {
    uint64_t start, duration;
    uint64_t own; /* the duration less the profiler's pauses, by which calls are ranked */
    uint32_t thread, depth;
};

/* What a digest keeps of one site's finished calls. */
struct tl_site_digest {
    uint64_t calls, bucket_sum, duration_sum; /* sums of the calls' bucket numbers and bucket middles */
    uint32_t site, kept;
    struct tl_placed_call longest[TL_LONGEST_CALLS]; /* longest first */
};

/* All zeros is an empty one. */
struct tl_site_digests {
    struct tl_site_digest *items;
    size_t count, capacity;
    struct tl_map places; /* from a site to 1 more than its index */
};

/* All zeros is an empty one. */
struct tl_digest {
    struct tl_box_rows rows;
    struct tl_site_digests sites;
    TL_ARRAY(uint64_t) resumed; /* by row: when a span was last resumed there, which no chunk's header says */
};

/* Adds the site if it is new. The result lasts until the next is added. */
struct tl_site_digest *tl_site_digest_of(struct tl_site_digests *sites, uint32_t site);
void tl_site_digest_count(struct tl_site_digest *site, uint32_t bucket, uint64_t calls);
/* Keeps the call if it is among the longest. */
void tl_site_digest_offer(struct tl_site_digest *site, const struct tl_placed_call *call);
/* The least `own` time that a call needs to be kept among the site's longest. */
uint64_t tl_site_digest_threshold(const struct tl_site_digest *site);
void tl_site_digests_add(struct tl_site_digests *sites, const struct tl_site_digest *part);
void tl_site_digests_release(struct tl_site_digests *sites);

void tl_digest_release(struct tl_digest *digest);
/* Appends the uncompressed bytes of a digest chunk that begins at `first`. */
void tl_put_digest(struct tl_buffer *out, const struct tl_digest *digest, uint64_t first);
/* Reads a chunk into an empty digest. Damage fails the cursor. */
void tl_take_digest(struct tl_cursor *in, struct tl_digest *digest, const struct tl_chunk_entry *entry);

#endif
