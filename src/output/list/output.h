/* This folder prints the result of `tickline list`, on the command's one thread. */
#ifndef TL_OUTPUT_LIST_OUTPUT_H
#define TL_OUTPUT_LIST_OUTPUT_H

#include "code/plan/listing.h"

void tl_print_listing(const struct tl_listing *listing);
void tl_print_listing_as_json(const struct tl_listing *listing);

#endif
