// The soak's clients. Each job brings random words, has the GPU transform them, and is checked.
#include "tests/soak/work.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WORDS = 256,
    BYTES = WORDS * sizeof(uint32_t),
    SLOTS = 4, // the jobs that a client has pending, each with its own part of the buffers
    GAIN = 1664525,
    NAME_BYTES = 32,
};

static const char source[] =
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) readonly buffer From { uint from[]; };\n"
    "layout(binding = 1) writeonly buffer To { uint to[]; };\n"
    "layout(push_constant) uniform Push { uint gain; };\n"
    "void main() { to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x] * gain + 1u; }\n";

enum operation {
    COPY,
    SCAN,
    OWN_KERNEL,
    NAMED_KERNEL,
    OPERATIONS
};

struct slot {
    kiln_job *job;
    uint32_t *input, *output; // the arrays below, or else shared memory
    uint32_t own_input[WORDS], own_output[WORDS];
    kiln_status status;
    char message[256];
};

struct worker {
    struct board *board;
    uint32_t number;
    struct seat *seat;
    bool is_victim, is_writer, is_remote, is_shared;
    enum operation operation;
    uint64_t random;
    uint32_t bursts_to_live; // of a victim

    kiln_client *client;
    unsigned recoveries; // those that were over before it connected
    kiln_buffer *buffers[2];
    kiln_kernel *kernel;
    struct slot slots[SLOTS];
};

// ---- Data

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static void fill(uint32_t words[WORDS], uint64_t *state)
{
    for (size_t i = 0; i < WORDS; i++) {
        words[i] = next_random(state);
    }
}

// A durable buffer's first word is its version, which decides the others.
static void fill_version(uint32_t words[WORDS], uint32_t writer, uint32_t version)
{
    fill(words, &(uint64_t){(uint64_t)writer << 32 | version});
    words[0] = version;
}

static void transform(enum operation operation, const uint32_t *input, uint32_t *output)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < WORDS; i++) {
        sum += input[i];
        output[i] = operation == COPY ? input[i] : operation == SCAN ? sum : input[i] * GAIN + 1;
    }
}

static void compare(const struct worker *worker, const char *what, const uint32_t *found,
                    const uint32_t *expected)
{
    for (size_t i = 0; i < WORDS; i++) {
        if (found[i] != expected[i]) {
            soak_fail("client %u: word %zu of %s is %u, not %u", worker->number, i, what, found[i],
                      expected[i]);
        }
    }
}

// ---- Failures

// False if the engine was killed, which excuses a broken connection and nothing else.
static bool survives(const struct worker *worker, kiln_status status, const char *message)
{
    bool is_broken =
        status == KILN_NOT_RUN || status == KILN_OUTCOME_UNKNOWN || status == KILN_UNREACHABLE;
    if (status && !(is_broken && worker->board->kills > worker->recoveries)) {
        soak_fail("client %u%s%s: %s: %s", worker->number, worker->is_victim ? " (a victim)" : "",
                  worker->is_remote ? " over TCP" : "", kiln_status_name(status), message);
    }
    return status == KILN_OK;
}

static bool succeeds(const struct worker *worker, kiln_status status)
{
    return survives(worker, status, kiln_message(worker->client));
}

// ---- Durable buffers

static const char *durable_name(uint32_t writer, int side, char name[NAME_BYTES])
{
    snprintf(name, NAME_BYTES, "%s-%u", side ? "output" : "input", writer);
    return name;
}

static bool open_pair(struct worker *worker)
{
    uint32_t found[2][WORDS];
    for (int side = 0; side < 2; side++) {
        char name[NAME_BYTES];
        kiln_buffer **buffer = &worker->buffers[side];
        durable_name(worker->number, side, name);
        if (!succeeds(worker, kiln_buffer_open(worker->client, name, buffer)) ||
            !succeeds(worker, kiln_buffer_read(*buffer, 0, BYTES, found[side]))) {
            return false;
        }
    }
    struct seat *seat = worker->seat;
    uint32_t version = found[0][0];
    if (version < seat->acknowledged || version > seat->attempted) {
        soak_fail("client %u: its durable buffer has version %u; %u was acknowledged, and none "
                  "after %u can have run",
                  worker->number, version, seat->acknowledged, seat->attempted);
    }
    uint32_t expected[2][WORDS];
    fill_version(expected[0], worker->number, version);
    transform(NAMED_KERNEL, expected[0], expected[1]);
    compare(worker, "its first durable buffer", found[0], expected[0]);
    compare(worker, "its second durable buffer", found[1], expected[1]);
    seat->acknowledged = version;
    seat->attempted = version;
    worker->board->durable_checks++;
    return true;
}

void work_publish(const struct board *board, kiln_client *client)
{
    const kiln_kernel_desc kernel = KILN_DESC(kiln_kernel_desc, .source = source);
    soak_require(client, kiln_kernel_publish(client, &kernel, "affine"), "storing the kernel");
    for (uint32_t writer = 0; writer < board->sizes.writers; writer++) {
        uint32_t words[2][WORDS];
        fill_version(words[0], writer, 0);
        transform(NAMED_KERNEL, words[0], words[1]);
        for (int side = 0; side < 2; side++) {
            char name[NAME_BYTES];
            kiln_buffer *buffer;
            const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = BYTES);
            soak_require(client, kiln_buffer_create(client, &desc, &buffer), "making a buffer");
            soak_require(client, kiln_buffer_write(buffer, 0, BYTES, words[side]), "filling it");
            durable_name(writer, side, name);
            soak_require(client, kiln_buffer_publish(buffer, name, KILN_DURABLE), "storing it");
            kiln_buffer_destroy(buffer);
        }
    }
}

void work_audit(struct board *board, kiln_client *client)
{
    for (uint32_t writer = 0; writer < board->sizes.writers; writer++) {
        struct worker worker = {board, writer, &board->seats[writer], .client = client,
                                .recoveries = board->recoveries};
        open_pair(&worker);
        kiln_buffer_destroy(worker.buffers[0]);
        kiln_buffer_destroy(worker.buffers[1]);
    }
}

// ---- One connection's work

static size_t slot_count(const struct worker *worker)
{
    return worker->is_writer ? 1 : SLOTS;
}

static bool make_objects(struct worker *worker)
{
    kiln_kernel_desc kernel = worker->operation == OWN_KERNEL
                                  ? KILN_DESC(kiln_kernel_desc, .source = source)
                                  : KILN_DESC(kiln_kernel_desc, .name = "affine");
    if (worker->operation >= OWN_KERNEL &&
        !succeeds(worker, kiln_kernel_load(worker->client, &kernel, &worker->kernel))) {
        return false;
    }
    if (worker->is_writer) {
        return open_pair(worker);
    }
    const kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = SLOTS * BYTES, .shared = worker->is_shared);
    return succeeds(worker, kiln_buffer_create(worker->client, &desc, &worker->buffers[0])) &&
           succeeds(worker, kiln_buffer_create(worker->client, &desc, &worker->buffers[1]));
}

static void add_operation(const struct worker *worker, kiln_job *job, uint64_t offset)
{
    kiln_buffer *const *buffers = worker->buffers;
    if (worker->operation == COPY) {
        kiln_job_copy(job, buffers[1], offset, buffers[0], offset, BYTES);
    } else if (worker->operation == SCAN) {
        kiln_step *step = kiln_job_builtin(job, "scan");
        kiln_step_bind_range(step, "input", buffers[0], offset, BYTES);
        kiln_step_bind_range(step, "output", buffers[1], offset, BYTES);
        kiln_step_set_text(step, "type", "uint32");
    } else {
        kiln_step *step = kiln_job_dispatch(job, worker->kernel, KILN_THREADS, WORDS, 1, 1);
        kiln_step_bind_range(step, "from", buffers[0], offset, BYTES);
        kiln_step_bind_range(step, "to", buffers[1], offset, BYTES);
        kiln_step_set_number(step, "gain", GAIN);
    }
}

// Every other slot's job is prepared.
static bool make_jobs(struct worker *worker)
{
    for (size_t i = 0; i < slot_count(worker); i++) {
        struct slot *slot = &worker->slots[i];
        if (!(slot->job = kiln_job_create(worker->client))) {
            soak_fail("out of memory");
        }
        if (worker->is_shared) {
            slot->input = (uint32_t *)kiln_buffer_data(worker->buffers[0]) + i * WORDS;
            slot->output = (uint32_t *)kiln_buffer_data(worker->buffers[1]) + i * WORDS;
            add_operation(worker, slot->job, i * BYTES);
        } else {
            slot->input = slot->own_input;
            slot->output = slot->own_output;
            kiln_job_write(slot->job, worker->buffers[0], i * BYTES, BYTES, slot->input);
            add_operation(worker, slot->job, i * BYTES);
            kiln_job_read(slot->job, worker->buffers[1], i * BYTES, BYTES, slot->output);
        }
        if (i % 2 && !succeeds(worker, kiln_job_prepare(slot->job))) {
            return false;
        }
    }
    return true;
}

static void destroy_objects(struct worker *worker)
{
    for (size_t i = 0; i < SLOTS; i++) {
        kiln_job_destroy(worker->slots[i].job);
        worker->slots[i].job = NULL;
    }
    for (int side = 0; side < 2; side++) {
        kiln_buffer_destroy(worker->buffers[side]);
        worker->buffers[side] = NULL;
    }
    kiln_kernel_destroy(worker->kernel);
    worker->kernel = NULL;
}

static void note_result(void *user, const kiln_result *result)
{
    struct slot *slot = user;
    slot->status = result->status;
    snprintf(slot->message, sizeof slot->message, "%s", result->message);
}

static void submit(struct worker *worker, struct slot *slot)
{
    if (worker->is_writer) {
        fill_version(slot->input, worker->number, worker->seat->acknowledged + 1);
    } else {
        fill(slot->input, &worker->random);
    }
    note_result(slot, &(kiln_result){KILN_SYSTEM, "the job's callback was never called"});
    kiln_status status = kiln_job_submit(slot->job, note_result, slot);
    if (status) {
        note_result(slot, &(kiln_result){status, kiln_message(worker->client)});
    }
}

static bool check(struct worker *worker, const struct slot *slot)
{
    if (worker->is_writer && (slot->status == KILN_OK || slot->status == KILN_OUTCOME_UNKNOWN)) {
        worker->seat->attempted = slot->input[0];
    }
    if (!survives(worker, slot->status, slot->message)) {
        worker->board->interrupted++;
        return false;
    }
    uint32_t expected[WORDS];
    transform(worker->operation, slot->input, expected);
    compare(worker, "a result", slot->output, expected);
    worker->board->checked++;
    if (worker->is_writer) {
        worker->seat->acknowledged = slot->input[0];
        worker->board->durable_updates++;
    }
    return true;
}

static bool run_burst(struct worker *worker)
{
    unsigned recoveries = worker->board->recoveries;
    for (size_t i = 0; i < slot_count(worker); i++) {
        submit(worker, &worker->slots[i]);
    }
    if (worker->is_victim && worker->bursts_to_live-- == 0) {
        kiln_flush(worker->client);
        usleep(next_random(&worker->random) % 500); // its jobs may be queued, running or done
        raise(SIGKILL);
    }
    bool is_connected = succeeds(worker, kiln_finish(worker->client));
    for (size_t i = 0; i < slot_count(worker); i++) {
        is_connected &= check(worker, &worker->slots[i]);
    }
    if (is_connected) {
        alarm(worker->board->sizes.patience_s);
        worker->seat->recoveries = recoveries;
    }
    return is_connected;
}

// ---- A client's life

static bool connect_anew(struct worker *worker)
{
    const struct board *board = worker->board;
    worker->recoveries = board->recoveries;
    if (worker->client) {
        return succeeds(worker, kiln_reconnect(worker->client));
    }
    const kiln_connect_desc desc = KILN_DESC(
        kiln_connect_desc, .address = worker->is_remote ? board->tcp_address : board->unix_address,
        .token = worker->is_remote ? board->token : NULL,
        .connect_timeout_ms = board->sizes.patience_s * 1000);
    return succeeds(worker, kiln_connect(&desc, &worker->client));
}

// The moduli have no common factor, so every combination comes up.
static void live(struct worker *worker)
{
    struct board *board = worker->board;
    worker->is_remote = worker->number % 3 == 1;
    worker->is_shared = worker->number % 5 < 2 && !worker->is_writer;
    worker->operation = worker->is_writer ? NAMED_KERNEL : worker->number % OPERATIONS;
    worker->random = ((uint64_t)board->sizes.seed << 32 | worker->number) ^ board->checked << 16;
    alarm(board->sizes.patience_s);
    for (bool is_over = false; !is_over;) {
        if (connect_anew(worker) && make_objects(worker) && make_jobs(worker)) {
            while (!is_over && run_burst(worker)) {
                is_over = board->round_is_over;
            }
        }
        destroy_objects(worker);
    }
    kiln_close(worker->client);
}

void work_as_client(struct board *board, uint32_t number)
{
    live(&(struct worker){board, number, &board->seats[number],
                          .is_writer = number < board->sizes.writers});
}

void work_as_victim(struct board *board, uint32_t number)
{
    live(&(struct worker){board, number, &(struct seat){0}, .is_victim = true,
                          .bursts_to_live = number % 7});
}
