// Counts durations in buckets that are laid out like floats: an exponent, then the leading bits.
#include "client/cli/bench/histogram.h"

void histogram_add(struct histogram *histogram, uint64_t value)
{
    int top_bit = 63 - __builtin_clzll(value | 1U << HISTOGRAM_FINE_BITS);
    uint64_t dropped_bits = (uint64_t)top_bit - HISTOGRAM_FINE_BITS;
    histogram->counts[(dropped_bits << HISTOGRAM_FINE_BITS) + (value >> dropped_bits)]++;
    histogram->total++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        into->counts[i] += from->counts[i];
    }
    into->total += from->total;
}

static double middle_of(unsigned bucket)
{
    unsigned doubling = bucket >> HISTOGRAM_FINE_BITS;
    unsigned dropped_bits = doubling ? doubling - 1 : 0;
    uint64_t lowest = (uint64_t)(bucket - (dropped_bits << HISTOGRAM_FINE_BITS)) << dropped_bits;
    return (double)lowest + (double)((UINT64_C(1) << dropped_bits) - 1) / 2;
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    uint64_t seen = 0;
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        seen += histogram->counts[i];
        if (seen && (double)seen >= fraction * (double)histogram->total) {
            return middle_of(i);
        }
    }
    return 0;
}
