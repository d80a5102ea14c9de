// A frame loop that never waits for its readback. Each frame writes a depth map into a free slot of
// a ring and submits a prepared job for it. The positions arrive by callback, during a later frame.
#include <kiln/kiln.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>

enum {
    SIDE = 64,
    PIXELS = SIDE * SIDE,
    DEPTH_BYTES = PIXELS * sizeof(float), // a multiple of 256, so each slot can be bound
    POSITION_BYTES = DEPTH_BYTES * 3,
    DEPTH_OFFSET = 10,
    SLOTS = 4,
    FRAMES = 200,
    FRAME_MS = 4,
};

struct slot {
    struct loop *loop;
    float *depth;
    const float *positions;
    int frame;
    bool busy;
};

struct loop {
    kiln_job *job;
    kiln_argument *depth;
    kiln_argument *positions;
    struct slot slots[SLOTS];
    int submitted;
    int right;
};

static float depth_at(int frame, size_t pixel)
{
    return (float)((pixel * 7 + (size_t)frame * 13) % 1024) / 1024;
}

static void frame_done(void *user, const kiln_result *result)
{
    struct slot *slot = user;
    slot->busy = false;
    if (result->status != KILN_OK) {
        fprintf(stderr, "frame_loop: frame %d: %s\n", slot->frame, result->message);
        return;
    }
    bool right = true;
    for (size_t i = 0; i < PIXELS; i++) {
        const float *position = &slot->positions[i * 3];
        size_t row = i / SIDE;
        right &= position[0] == (float)(i % SIDE) && position[1] == (float)row &&
                 fabsf(position[2] - depth_at(slot->frame, i) * DEPTH_OFFSET) < 1e-5F;
    }
    slot->loop->right += right;
}

static kiln_status make_ring(kiln_client *client, size_t slot_bytes, kiln_buffer **ring)
{
    return kiln_buffer_create(
        client, &KILN_DESC(kiln_buffer_desc, .size = SLOTS * slot_bytes, .shared = true), ring);
}

static bool set_up(kiln_client *client, struct loop *loop)
{
    kiln_buffer *depth;
    kiln_buffer *positions;
    if (make_ring(client, DEPTH_BYTES, &depth) || make_ring(client, POSITION_BYTES, &positions)) {
        return false;
    }
    for (size_t i = 0; i < SLOTS; i++) {
        loop->slots[i] = (struct slot){
            .loop = loop,
            .depth = (float *)kiln_buffer_data(depth) + i * PIXELS,
            .positions = (float *)kiln_buffer_data(positions) + i * PIXELS * 3,
        };
    }
    // Each range covers one slot, so runs in different slots do not wait for each other.
    loop->job = kiln_job_create(client);
    kiln_step *step = kiln_job_builtin(loop->job, "depth");
    loop->depth = kiln_step_bind_range(step, "depth", depth, 0, DEPTH_BYTES);
    loop->positions = kiln_step_bind_range(step, "positions", positions, 0, POSITION_BYTES);
    kiln_step_set_number(step, "width", SIDE);
    kiln_step_set_number(step, "height", SIDE);
    kiln_step_set_number(step, "offset", DEPTH_OFFSET);
    return kiln_job_prepare(loop->job) == KILN_OK;
}

// If the GPU has fallen a whole ring behind, this frame goes without.
static kiln_status submit_frame(struct loop *loop)
{
    size_t index = (size_t)loop->submitted % SLOTS;
    struct slot *slot = &loop->slots[index];
    if (slot->busy) {
        return KILN_OK;
    }
    slot->busy = true;
    slot->frame = loop->submitted++;
    for (size_t i = 0; i < PIXELS; i++) {
        slot->depth[i] = depth_at(slot->frame, i);
    }
    kiln_argument_move(loop->depth, index * DEPTH_BYTES);
    kiln_argument_move(loop->positions, index * POSITION_BYTES);
    return kiln_job_submit(loop->job, frame_done, slot);
}

static bool run_frames(kiln_client *client, struct loop *loop)
{
    while (loop->submitted < FRAMES) {
        if (submit_frame(loop) || kiln_flush(client)) {
            return false;
        }
        // A real program would draw here, and poll its window's descriptor too.
        poll(&(struct pollfd){.fd = kiln_fd(client), .events = kiln_events(client)}, 1, FRAME_MS);
        if (kiln_dispatch(client, 0)) {
            return false;
        }
    }
    return kiln_finish(client) == KILN_OK;
}

int main(void)
{
    kiln_client *client;
    struct loop loop = {0};
    if (kiln_connect(NULL, &client) || !set_up(client, &loop) || !run_frames(client, &loop)) {
        fprintf(stderr, "frame_loop: %s\n", kiln_message(client));
    }
    kiln_close(client);
    printf("%d of %d frames were right\n", loop.right, FRAMES);
    return loop.right != FRAMES;
}
