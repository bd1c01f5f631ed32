/* Walks a report's call tree. */

#include <tickline/profiler.h>

const tickline_node *tickline_node_next(const tickline_node *node) {
    if (node && node->first_child) return node->first_child;
    while (node && !node->next_sibling) node = node->parent;
    return node ? node->next_sibling : NULL;
}
