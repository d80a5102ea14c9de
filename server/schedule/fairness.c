// Divides the GPU's time among owners.
#include "server/schedule/fairness.h"

#include <math.h>

#include "server/base/arithmetic.h"

// A round's credit for the greatest weight. Less would make batches too small to be efficient, and
// more would make each owner wait longer for the others.
#define ROUND_NS 250000.0

// An owner's contexts simply alternate until one has had this much more than another. Less would
// let the noise in measurements reorder short jobs.
#define CONTEXT_SLACK_NS UINT64_C(100000000)

static struct share *share_of(struct fairness *fairness, const struct context *context)
{
    return context->owner ? &context->owner->share : &fairness->own;
}

static uint32_t weight_of(const struct share *share)
{
    return share->weight ? share->weight : 1;
}

bool fairness_precedes(struct fairness *fairness, const struct context *a, const struct context *b)
{
    const struct share *first = share_of(fairness, a);
    const struct share *second = share_of(fairness, b);
    if (first == second) {
        return larger(a->bulk_ns, first->clock_ns) + CONTEXT_SLACK_NS <
               larger(b->bulk_ns, first->clock_ns);
    }
    return larger(first->bulk_ns, fairness->clock_ns) < larger(second->bulk_ns, fairness->clock_ns);
}

void fairness_start_bulk(struct fairness *fairness, struct context *context)
{
    struct share *share = share_of(fairness, context);
    fairness->clock_ns = share->bulk_ns = larger(share->bulk_ns, fairness->clock_ns);
    context->bulk_ns = larger(context->bulk_ns, share->clock_ns);
    uint64_t lead = context->bulk_ns - share->clock_ns;
    share->clock_ns += lead - smaller(lead, 2 * CONTEXT_SLACK_NS);
}

void fairness_charge_bulk(struct fairness *fairness, struct context *context, uint64_t nanoseconds)
{
    struct share *share = share_of(fairness, context);
    share->bulk_ns += nanoseconds / weight_of(share);
    context->bulk_ns += nanoseconds;
}

void fairness_begin_round(struct fairness *fairness, const struct ready_queue *ready)
{
    const struct share *previous = NULL;
    bool is_contended = false;
    uint32_t greatest = 0;
    list_for_each (struct context, context, &ready->contexts, ready_link) {
        const struct share *share = share_of(fairness, context);
        is_contended |= previous && share != previous;
        greatest = (uint32_t)larger(greatest, weight_of(share));
        previous = share;
    }
    fairness->greatest_weight = is_contended ? greatest : 0;
    fairness->round++;
}

double *fairness_credit(struct fairness *fairness, const struct context *context)
{
    struct share *share = share_of(fairness, context);
    if (share->round != fairness->round) {
        share->round = fairness->round;
        double debt = share->credit_ns < 0 ? share->credit_ns : 0;
        share->credit_ns = fairness->greatest_weight
                               ? debt + ROUND_NS * weight_of(share) / fairness->greatest_weight
                               : INFINITY;
    }
    return &share->credit_ns;
}
