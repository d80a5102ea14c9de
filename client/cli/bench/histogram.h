// Counts durations of any size to within half a percent. Zero is an empty histogram.
#pragma once

#include <stdint.h>

enum {
    HISTOGRAM_FINE_BITS = 7, // each doubling has 2^7 buckets
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_FINE_BITS + 1) << HISTOGRAM_FINE_BITS,
};

struct histogram {
    uint64_t total;
    uint64_t counts[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

// The least value that `fraction` of those added do not exceed, or 0 if there are none.
double histogram_quantile(const struct histogram *histogram, double fraction);
