#include "reader/analysis/why/evidence.h"

struct tl_child *tl_evidence_child(struct tl_evidence *evidence, uint32_t site) {
    size_t place = tl_map_get(&evidence->child_places, site);
    if (!place) {
        TL_PUSH(&evidence->children, (struct tl_child){.site = site});
        tl_map_set(&evidence->child_places, site, place = evidence->children.count);
    }
    return &evidence->children.items[place - 1];
}

static void pool_children(struct tl_evidence *sum, const struct tl_evidence *more) {
    TL_EACH (child, &more->children) {
        struct tl_child *pooled = tl_evidence_child(sum, child->site);
        pooled->calls += child->calls;
        pooled->total += child->total;
        if (child->longest < pooled->longest) continue;
        pooled->longest = child->longest;
        pooled->depth = child->depth;
    }
}

void tl_evidence_pool(struct tl_evidence *sum, struct tl_evidence *more) {
    sum->calls += more->calls;
    sum->duration_ns += more->duration_ns;
    sum->samples += more->samples;
    sum->missed_samples += more->missed_samples;
    sum->unproven_ns += more->unproven_ns;
    sum->unaccounted_ns += more->unaccounted_ns;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        sum->part_ns[part] += more->part_ns[part];
        TL_EACH (weighed, &more->stacks[part].stacks)
            tl_weigh_stack(&sum->stacks[part], weighed->stack, weighed->weight);
    }
    pool_children(sum, more);
    TL_EACH (block, &more->blocks) TL_PUSH(&sum->blocks, *block);
    TL_EACH (name, &more->names) TL_PUSH(&sum->names, *name);
    more->names.count = 0;
    tl_evidence_release(more);
}

void tl_evidence_trim(struct tl_evidence *evidence) {
    TL_RELEASE(&evidence->blocks);
    TL_RELEASE(&evidence->preemptions);
    TL_EACH (name, &evidence->names) tl_free(*name);
    TL_RELEASE(&evidence->names);
}

void tl_evidence_release(struct tl_evidence *evidence) {
    tl_evidence_trim(evidence);
    for (enum tl_part part = 0; part < TL_PARTS; part++) tl_stack_weights_release(&evidence->stacks[part]);
    TL_RELEASE(&evidence->children);
    tl_map_release(&evidence->child_places);
    tl_free(evidence->longest_path);
}
