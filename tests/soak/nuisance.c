// The soak's greedy and runaway clients.
#include "tests/soak/nuisance.h"

#include <string.h>
#include <unistd.h>

#include "proto/array.h"

enum {
    HOARDED_BYTES = 4 << 20,
    MOST_HOARDED = 32, // twice the limit
    TINY_BUFFERS = 500,
    QUEUED_PRODUCTS = 100,
    SIDE = 64, // of their matrices
};

static const char looping_source[] = //
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) buffer Values { float values[]; };\n"
    "layout(push_constant) uniform Push { uint turns; uint stride; };\n"
    "void main() { for (uint i = 0; i < turns; i += stride) values[0] = sin(values[i & 63]); }\n";

static kiln_buffer *make_buffer(kiln_client *client, uint64_t size)
{
    kiln_buffer *buffer;
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size);
    soak_require(client, kiln_buffer_create(client, &desc, &buffer), "making a buffer");
    return buffer;
}

static void expect_to_be_stopped(kiln_client *client, uint32_t rows, uint32_t stride)
{
    kiln_kernel *kernel;
    const kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = looping_source);
    soak_require(client, kiln_kernel_load(client, &desc, &kernel), "loading a kernel with a loop");
    kiln_job *job = kiln_job_create(client);
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_GROUPS, 1000, rows, 1);
    kiln_step_bind(step, "values", make_buffer(client, 64 * sizeof(float)));
    kiln_step_set_number(step, "turns", 30000);
    kiln_step_set_number(step, "stride", stride);
    kiln_status status = kiln_job_run(job);
    if (status != KILN_TIMED_OUT || !strstr(kiln_message(client), ":5")) {
        soak_fail("a runaway kernel gave %s: %s", kiln_status_name(status), kiln_message(client));
    }
}

static void loop_for_ever(kiln_client *client)
{
    expect_to_be_stopped(client, 1, 0);
}

static void dispatch_too_many_groups(kiln_client *client)
{
    expect_to_be_stopped(client, 200, 1);
}

static void hoard_memory(kiln_client *client)
{
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = HOARDED_BYTES);
    kiln_status status = KILN_OK;
    for (int i = 0; i < MOST_HOARDED && status == KILN_OK; i++) {
        status = kiln_buffer_create(client, &desc, &(kiln_buffer *){NULL});
    }
    if (status != KILN_NO_MEMORY) {
        soak_fail("a client that hoards memory got %s", kiln_status_name(status));
    }
}

// Each takes a mapping of the engine's. The daemon may grant them all.
static void hoard_shared_buffers(kiln_client *client)
{
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = 4, .shared = true);
    kiln_status status = KILN_OK;
    for (int i = 0; i < TINY_BUFFERS && status == KILN_OK; i++) {
        status = kiln_buffer_create(client, &desc, &(kiln_buffer *){NULL});
    }
    if (status != KILN_NO_MEMORY && status != KILN_OVER_LIMIT) {
        soak_require(client, status, "hoarding shared buffers");
    }
}

static void require_success(void *user, const kiln_result *result)
{
    (void)user;
    if (result->status) {
        soak_fail("a queued product: %s", result->message);
    }
}

static void queue_products(kiln_client *client)
{
    kiln_buffer *factor = make_buffer(client, sizeof(float[SIDE][SIDE]));
    kiln_job *job = kiln_job_create(client);
    kiln_step *step = kiln_job_builtin(job, "matmul");
    kiln_step_bind(step, "a", factor);
    kiln_step_bind(step, "b", factor);
    kiln_step_bind(step, "c", make_buffer(client, sizeof(float[SIDE][SIDE])));
    kiln_step_set_number(step, "m", SIDE);
    kiln_step_set_number(step, "n", SIDE);
    kiln_step_set_number(step, "k", SIDE);
    for (int i = 0; i < QUEUED_PRODUCTS; i++) {
        soak_require(client, kiln_job_submit(job, require_success, NULL), "queueing a product");
    }
    soak_require(client, kiln_finish(client), "waiting for the products");
}

// It frees nothing, and leaves that to the daemon.
void nuisance_be(struct board *board, uint32_t number)
{
    // The last holds the GPU for the whole time limit. So do the two before it, unless the driver
    // cuts long loops.
    static void (*const ways[])(kiln_client *) = {
        hoard_memory,   queue_products, hoard_shared_buffers, hoard_memory,
        queue_products, loop_for_ever,  loop_for_ever,        dispatch_too_many_groups,
    };
    alarm(board->sizes.patience_s);
    const kiln_connect_desc desc = KILN_DESC(kiln_connect_desc, .address = board->unix_address,
                                             .connect_timeout_ms = board->sizes.patience_s * 1000);
    kiln_client *client;
    kiln_status status = kiln_connect(&desc, &client);
    soak_require(client, status, "connecting");
    ways[number % COUNT_OF(ways)](client);
}
