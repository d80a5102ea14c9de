// Runs frames of small dependent kernels on data that stays on the GPU, as workers.py asks it to.
// A request is "KERNELS IN_FLIGHT SECONDS". See chain.h for the work, and how it is checked.
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/support/clock.h"
#include "tests/bench/programs/chain.h"
#include "tests/bench/programs/scene.h"

enum {
    MOST_SLOTS = 64
};

static const double warm_up_seconds = 0.3;

static const char source[] = "RWStructuredBuffer<uint4> State;\n"
                             "uint Multiplier;\n"
                             "[numthreads(256, 1, 1)]\n"
                             "void Step(uint i : SV_GroupIndex)\n"
                             "{\n"
                             "    State[i] = State[i] * Multiplier + TERM;\n"
                             "}\n";

struct slot {
    struct load *load;
    kiln_buffer *state;
    kiln_job *job;
    uint32_t start[CHAIN_WORDS];
    uint64_t frames;
};

struct load {
    kiln_client *client;
    uint32_t kernel_count, in_flight;
    kiln_kernel *kernels[CHAIN_MOST_KERNELS];
    struct slot slots[MOST_SLOTS];
    bool goes_on;
    unsigned long frames;
};

static void on_done(void *user, const kiln_result *result)
{
    struct slot *slot = user;
    struct load *load = slot->load;
    scene_require(result->status == KILN_OK, result->message);
    slot->frames++;
    load->frames++;
    if (load->goes_on) {
        scene_check(load->client, kiln_job_submit(slot->job, on_done, slot));
    }
}

static void load_kernels(struct load *load)
{
    for (uint32_t i = 0; i < load->kernel_count; i++) {
        char term[32];
        snprintf(term, sizeof term, "TERM=%u", chain_term(i));
        const char *const defines[] = {term, NULL};
        kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .path = "Step.compute",
                                          .source = source, .defines = defines);
        scene_check(load->client, kiln_kernel_load(load->client, &desc, &load->kernels[i]));
    }
}

static void make_slot(struct load *load, struct slot *slot)
{
    *slot = (struct slot){load, scene_buffer(load->client, sizeof slot->start, false),
                          kiln_job_create(load->client)};
    scene_randomize(slot->start, CHAIN_WORDS);
    scene_check(load->client, kiln_buffer_write(slot->state, 0, sizeof slot->start, slot->start));
    for (uint32_t i = 0; i < load->kernel_count; i++) {
        kiln_step *step = kiln_job_dispatch(slot->job, load->kernels[i], KILN_GROUPS, 1, 1, 1);
        kiln_step_bind(step, "State", slot->state);
        kiln_step_set_number(step, "Multiplier", CHAIN_MULTIPLIER);
    }
    scene_check(load->client, kiln_job_prepare(slot->job));
}

static double run(struct load *load, double seconds)
{
    double start = clock_seconds();
    load->frames = 0;
    load->goes_on = true;
    for (struct slot *slot = load->slots; slot < load->slots + load->in_flight; slot++) {
        scene_check(load->client, kiln_job_submit(slot->job, on_done, slot));
    }
    while (clock_seconds() < start + seconds) {
        scene_check(load->client, kiln_dispatch(load->client, -1));
    }
    load->goes_on = false;
    scene_check(load->client, kiln_finish(load->client));
    return clock_seconds() - start;
}

static size_t count_wrong(const struct load *load)
{
    size_t wrong = 0;
    for (const struct slot *slot = load->slots; slot < load->slots + load->in_flight; slot++) {
        uint32_t state[CHAIN_WORDS];
        scene_check(load->client, kiln_buffer_read(slot->state, 0, sizeof state, state));
        wrong += chain_count_wrong(slot->start, state, load->kernel_count, slot->frames);
    }
    return wrong;
}

int main(int count, char **arguments)
{
    scene_require(count == 2, "give the daemon's address");
    setlinebuf(stdout);
    static struct load load;
    char line[128];
    while (fgets(line, sizeof line, stdin)) {
        char *next = line;
        load.kernel_count = strtoul(next, &next, 10);
        load.in_flight = strtoul(next, &next, 10);
        double seconds = strtod(next, NULL);
        scene_require(load.kernel_count <= CHAIN_MOST_KERNELS && load.in_flight &&
                          load.in_flight <= MOST_SLOTS,
                      "bad request");
        load.client = scene_connect(arguments[1]);
        load_kernels(&load);
        for (uint32_t i = 0; i < load.in_flight; i++) {
            make_slot(&load, &load.slots[i]);
        }
        run(&load, warm_up_seconds);
        puts("ready");
        if (fgets(line, sizeof line, stdin)) {
            seconds = run(&load, seconds);
            printf("{\"jobs\": %lu, \"seconds\": %f, \"wrong\": %zu}\n", load.frames, seconds,
                   count_wrong(&load));
        }
        kiln_close(load.client);
    }
    return EXIT_SUCCESS;
}
