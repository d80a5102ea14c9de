// Makes the elements that a job file's `values`, `fill` or `random` describes.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/array/ndarray.h"
#include "client/cli/jobfile/node.h"

// Each makes an array as layout_array does, with data. Free it in any case.
enum status contents_values(const struct node *node, const kiln_resource *element,
                            struct ndarray *array, struct error *error);
enum status contents_fill(const struct node *node, const kiln_resource *element, uint64_t count,
                          struct ndarray *array, struct error *error);
enum status contents_random(const struct node *node, const kiln_resource *element, uint64_t count,
                            uint64_t seed, struct ndarray *array, struct error *error);

// A seed that depends on a name, so that resources differ and do not disturb each other.
uint64_t contents_seed(uint64_t seed, const char *name);
