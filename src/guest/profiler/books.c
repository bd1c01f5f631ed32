#include "guest/profiler/books.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "guest/patch/bare.h"

enum { FIRST_SLAB_SIZE = 4096, LARGEST_SLAB_SIZE = 1 << 20 };

struct tl_slab {
    struct tl_slab *earlier;
    size_t size;
};

struct tl_book tl_books[TL_MAX_BOOKS];

static bool add_slab(struct tl_page *page) {
    size_t size = page->slabs ? TL_MIN(2 * page->slabs->size, LARGEST_SLAB_SIZE) : FIRST_SLAB_SIZE;
    struct tl_slab *slab = tl_pages_map(size);
    if (!slab) return false;
    *slab = (struct tl_slab){page->slabs, size};
    page->slabs = slab;
    page->free = (char *)(slab + 1);
    page->end = (char *)slab + size;
    return true;
}

void *tl_page_alloc(struct tl_page *page, size_t size) {
    if (size > (size_t)(page->end - page->free) && !add_slab(page)) return NULL;
    page->free += size;
    return page->free - size;
}

struct tl_page *tl_page_new(struct tl_book *book) {
    struct tl_slab *slab = tl_pages_map(FIRST_SLAB_SIZE);
    if (!slab) return NULL;
    slab->size = FIRST_SLAB_SIZE;
    struct tl_page *page = (struct tl_page *)(slab + 1);
    page->slabs = slab;
    page->free = (char *)(page + 1);
    page->end = (char *)slab + FIRST_SLAB_SIZE;
    page->tid = (uint32_t)TL_SYSCALL(gettid, 0);
    page->current = &page->top;
    while (atomic_flag_test_and_set(&book->lock)) TL_SYSCALL(sched_yield, 0);
    *(book->last_page ? &book->last_page->next : &book->first_page) = page;
    book->last_page = page;
    atomic_flag_clear(&book->lock);
    return page;
}

void tl_pages_free(struct tl_page *first) {
    while (first) {
        struct tl_slab *slab = first->slabs;
        first = first->next;
        while (slab) {
            struct tl_slab *earlier = slab->earlier;
            tl_pages_unmap(slab, slab->size);
            slab = earlier;
        }
    }
}

static size_t bucket_of(const struct tl_hook *hook) {
    return (uintptr_t)hook * 0x9e3779b97f4a7c15 >> 32 & (TL_PAGE_BUCKETS - 1);
}

struct tl_figures *tl_figures_find(const struct tl_page *page, const struct tl_hook *hook) {
    struct tl_figures *figures = page->buckets[bucket_of(hook)];
    while (figures && figures->hook != hook) figures = figures->next;
    return figures;
}

struct tl_figures *tl_figures_for(struct tl_page *page, const struct tl_hook *hook) {
    struct tl_figures *figures = tl_figures_find(page, hook);
    if (figures || !(figures = tl_page_alloc(page, sizeof *figures))) return figures;
    figures->hook = hook;
    figures->next = page->buckets[bucket_of(hook)];
    page->buckets[bucket_of(hook)] = figures;
    return figures;
}

struct tl_node *tl_node_for(struct tl_page *page, struct tl_node *parent, struct tl_figures *figures) {
    struct tl_node *node = parent->first_child;
    while (node && node->figures != figures) node = node->next_sibling;
    if (!node && (node = tl_page_alloc(page, sizeof *node))) {
        node->figures = figures;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return parent->last_entered = node;
}

void tl_figures_info(const struct tl_figures *figures, char info[TICKLINE_INFO_SIZE]) {
    info[0] = '\0';
    if (!figures->infos) return;
    uint32_t version = 0;
    do {
        version = figures->info_version;
        __builtin_memcpy(info, figures->infos->worst[version % 2], TICKLINE_INFO_SIZE);
        atomic_thread_fence(memory_order_acquire);
    } while (version != figures->info_version);
}
