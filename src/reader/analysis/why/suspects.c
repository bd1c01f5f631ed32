#include "reader/analysis/why/suspects.h"

#include <stdlib.h>

/* A place is usual if typical calls spend over 1/USUAL_SHARE of the same time there. */
enum { USUAL_SHARE = 10 };

/* The time at one place, of all parties or of one. */
struct sum {
    double ns, typical_ns;
    double excess_of_parties; /* for a place: the sum of each party's own excess */
    const struct tl_portion *longest;
};

struct sums {
    TL_ARRAY(struct sum) all;
    struct tl_map places;
};

static struct sum *sum_for(struct sums *sums, uint64_t key) {
    size_t place = tl_map_get(&sums->places, key);
    if (!place) {
        TL_PUSH(&sums->all, (struct sum){0});
        tl_map_set(&sums->places, key, place = sums->all.count);
    }
    return &sums->all.items[place - 1];
}

static void release_sums(struct sums *sums) {
    TL_RELEASE(&sums->all);
    tl_map_release(&sums->places);
}

/* Tells threads and reasons apart in 32 bits. */
static uint32_t party_of(const struct tl_portion *portion) {
    return portion->thread ? portion->thread : UINT32_MAX - portion->why_not;
}

static uint64_t length_of(const struct tl_portion *portion) {
    return portion->end - portion->start;
}

static double excess_of(const struct sum *sum) {
    return sum->ns > sum->typical_ns ? sum->ns - sum->typical_ns : 0;
}

static uint64_t whole(double ns) {
    return ns < (double)INT64_MAX ? (uint64_t)ns : INT64_MAX;
}

static void add_portions(const struct tl_capture *capture, struct sums *places, struct sums *parties,
                         const tl_portions *portions, bool is_typical, double scale) {
    TL_EACH (portion, portions) {
        double ns = (double)tl_capture_ns(capture, length_of(portion)) * scale;
        struct sum *place = sum_for(places, tl_place_of(portion));
        struct sum *party = sum_for(parties, (uint64_t)tl_place_of(portion) << 32 | party_of(portion));
        *(is_typical ? &place->typical_ns : &place->ns) += ns;
        *(is_typical ? &party->typical_ns : &party->ns) += ns;
        if (!is_typical && (!party->longest || length_of(portion) > length_of(party->longest)))
            party->longest = portion;
    }
}

static struct tl_suspect *suspect_for(struct tl_suspects *suspects, struct tl_map *ranks,
                                      const struct tl_portion *portion) {
    size_t rank = tl_map_get(ranks, party_of(portion));
    if (rank && rank <= suspects->ranked.count) return &suspects->ranked.items[rank - 1];
    TL_PUSH(&suspects->ranked, (struct tl_suspect){.thread = portion->thread, .why_not = portion->why_not});
    tl_map_set(ranks, party_of(portion), suspects->ranked.count);
    return &TL_LAST(&suspects->ranked);
}

static int by_falling_excess(const void *left, const void *right) {
    const struct tl_suspect *a = left;
    const struct tl_suspect *b = right;
    return a->excess_ns != b->excess_ns ? TL_COMPARE(b->excess_ns, a->excess_ns)
                                        : TL_COMPARE(a->longest, b->longest);
}

struct tl_suspects tl_suspects_of(const struct tl_capture *capture, const tl_portions *portions,
                                  const tl_portions *typical, double scale) {
    struct sums places = {0};
    struct sums parties = {0};
    add_portions(capture, &places, &parties, portions, false, 1);
    add_portions(capture, &places, &parties, typical, true, scale);
    TL_EACH (party, &parties.all)
        if (party->longest)
            sum_for(&places, tl_place_of(party->longest))->excess_of_parties += excess_of(party);

    struct tl_suspects suspects = {0};
    struct tl_map ranks = {0};
    TL_EACH (party, &parties.all) {
        const struct tl_portion *longest = party->longest;
        if (!longest) continue;
        const struct sum *place = sum_for(&places, tl_place_of(longest));
        if (place->typical_ns > place->ns / USUAL_SHARE)
            tl_map_set(&suspects.usual_places, tl_place_of(longest), 1);
        /* One party's extra time may only make up for another's absence. */
        uint64_t excess_ns = place->excess_of_parties > 0
                                 ? whole(excess_of(party) / place->excess_of_parties * excess_of(place))
                                 : 0;
        if (!excess_ns) continue;
        struct tl_suspect *suspect = suspect_for(&suspects, &ranks, longest);
        suspect->excess_ns += excess_ns;
        if (excess_ns <= suspect->place_excess_ns) continue;
        suspect->longest = longest;
        suspect->place_ns = whole(party->ns);
        suspect->place_excess_ns = excess_ns;
        suspect->shared_excess_ns = whole(excess_of(place));
        suspect->is_usual = party->typical_ns > place->typical_ns / 2;
    }
    TL_SORT(&suspects.ranked, by_falling_excess);
    tl_map_release(&ranks);
    release_sums(&places);
    release_sums(&parties);
    return suspects;
}

void tl_suspects_release(struct tl_suspects *suspects) {
    TL_RELEASE(&suspects->ranked);
    tl_map_release(&suspects->usual_places);
}

void tl_add_time(tl_calls *times, uint32_t thread, uint64_t start, uint64_t end) {
    uint64_t last_end = times->count ? tl_call_end(&TL_LAST(times)) : 0;
    if (start < last_end || start >= end || end == UINT64_MAX) return;
    if (times->count && start == last_end)
        TL_LAST(times).duration += end - start;
    else
        TL_PUSH(times, (struct tl_finished_call){.thread = thread, .start = start, .duration = end - start});
}

tl_calls tl_times_of_suspect(const struct tl_suspects *suspects, const struct tl_suspect *suspect,
                             const tl_portions *portions) {
    tl_calls times = {0};
    TL_EACH (portion, portions) {
        uint32_t place = tl_place_of(portion);
        if (portion->thread == suspect->thread &&
            (place == tl_place_of(suspect->longest) || !tl_map_get(&suspects->usual_places, place)))
            tl_add_time(&times, portion->thread, portion->start, portion->end);
    }
    return times;
}
