// Times a 640x480 depth frame from a producer through two stages to a consumer, each on its own
// connection, beside one job of the same steps. The two take turns, so they see the same clocks.
//
// Usage: bench_pipeline ADDRESS SECONDS mapped|socket
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/programs/scene.h"

enum {
    WIDTH = 640,
    HEIGHT = 480,
    PIXELS = WIDTH * HEIGHT,
    FRAME_BYTES = PIXELS * sizeof(uint16_t),
    GRID_BYTES = 3 * sizeof(float) * PIXELS,
    WARM_UP_FRAMES = 10,
    MOST_FRAMES = 1 << 16,
};

enum {
    RAW,
    GRID,
    MOVED,
    BUFFERS
};

static const char *const names[BUFFERS] = {"bench-raw", "bench-grid", "bench-moved"};

static const char move_source[] =
    "#version 450\n"
    "layout(local_size_x = 256) in;\n"
    "layout(binding = 0) readonly buffer From { vec4 from[]; };\n"
    "layout(binding = 1) writeonly buffer To { vec4 to[]; };\n"
    "void main() { to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x] * 2.0 + 1.0; }\n";

// One way for a frame to go.
struct route {
    kiln_client *producer;
    kiln_job *job;     // all the steps, or else only the producer's
    kiln_watch *watch; // the consumer's, in a pipeline
    kiln_client *consumer;
    uint16_t *input;
    const float *output;
    double seconds[MOST_FRAMES];
};

static const char *address;
static bool is_mapped;

static kiln_buffer *make_buffer(kiln_client *client, int which)
{
    kiln_buffer *buffer;
    const kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = which == RAW ? FRAME_BYTES : GRID_BYTES,
                  .shared = is_mapped && which != GRID, .flags = KILN_NAMEABLE);
    scene_check(client, kiln_buffer_create(client, &desc, &buffer));
    return buffer;
}

static kiln_buffer *open_buffer(kiln_client *client, int which)
{
    kiln_buffer *buffer;
    scene_check(client, kiln_buffer_open(client, names[which], &buffer));
    return buffer;
}

// Adds the step that makes buffer `which` from the one before it.
static void add_step(kiln_client *client, kiln_job *job, int which, kiln_buffer *from,
                     kiln_buffer *to)
{
    if (which == GRID) {
        kiln_step *step = kiln_job_builtin(job, "depth");
        kiln_step_bind(step, "depth", from);
        kiln_step_bind(step, "positions", to);
        kiln_step_set_text(step, "type", "uint16");
        kiln_step_set_number(step, "width", WIDTH);
        kiln_step_set_number(step, "height", HEIGHT);
        kiln_step_set_number(step, "scale", 10000);
    } else {
        kiln_step *step = kiln_job_dispatch(job, scene_kernel(client, move_source), KILN_THREADS,
                                            PIXELS * 3 / 4, 1, 1);
        kiln_step_bind(step, "from", from);
        kiln_step_bind(step, "to", to);
    }
}

static struct route *begin_route(kiln_buffer *buffers[BUFFERS])
{
    struct route *route = scene_allocate(1, sizeof *route);
    route->producer = scene_connect(address);
    for (int i = 0; i < BUFFERS; i++) {
        buffers[i] = make_buffer(route->producer, i);
    }
    route->job = kiln_job_create(route->producer);
    route->input = is_mapped ? kiln_buffer_data(buffers[RAW]) : scene_allocate(1, FRAME_BYTES);
    if (!is_mapped) {
        kiln_job_write(route->job, buffers[RAW], 0, FRAME_BYTES, route->input);
    }
    return route;
}

static struct route *make_single_job(void)
{
    kiln_buffer *buffers[BUFFERS];
    struct route *route = begin_route(buffers);
    for (int i = GRID; i <= MOVED; i++) {
        add_step(route->producer, route->job, i, buffers[i - 1], buffers[i]);
    }
    float *output = is_mapped ? kiln_buffer_data(buffers[MOVED]) : scene_allocate(1, GRID_BYTES);
    if (!is_mapped) {
        kiln_job_read(route->job, buffers[MOVED], 0, GRID_BYTES, output);
    }
    route->output = output;
    scene_check(route->producer, kiln_job_prepare(route->job));
    return route;
}

static void take_version(struct route *route)
{
    const kiln_snapshot *snapshot;
    scene_check(route->consumer, kiln_watch_next(route->watch, &snapshot));
    route->output = is_mapped ? route->output : snapshot->data;
}

// Each stage runs at once on the present version, and the consumer sees the result.
static void add_stage(struct route *route, int which)
{
    kiln_client *client = scene_connect(address);
    kiln_buffer *from = open_buffer(client, which - 1);
    kiln_job *job = kiln_job_create(client);
    add_step(client, job, which, from, open_buffer(client, which));
    scene_check(client, kiln_job_prepare(job));
    scene_check(
        client,
        kiln_stream_start(
            client, &KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .on = from), NULL));
    scene_check(client, kiln_flush(client));
    take_version(route);
}

static struct route *make_pipeline(void)
{
    kiln_buffer *buffers[BUFFERS];
    struct route *route = begin_route(buffers);
    for (int i = 0; i < BUFFERS; i++) {
        scene_check(route->producer, kiln_buffer_publish(buffers[i], names[i], KILN_RESIDENT));
    }
    kiln_client *consumer = route->consumer = scene_connect(address);
    if (is_mapped) {
        void *output;
        kiln_step_bind(kiln_job_builtin(route->job, "touch"), "to", buffers[RAW]);
        scene_check(consumer, kiln_buffer_map(open_buffer(consumer, MOVED), &output, NULL));
        route->output = output;
    }
    scene_check(route->producer, kiln_job_prepare(route->job));
    const kiln_watch_desc watch = KILN_DESC(kiln_watch_desc, .name = names[MOVED],
                                            .flags = is_mapped ? KILN_WATCH_NO_DATA : 0);
    scene_check(consumer, kiln_watch_create(consumer, &watch, &route->watch));
    take_version(route);
    add_stage(route, MOVED);
    add_stage(route, GRID);
    return route;
}

// Random pixels change and are checked. Touching them all would time the CPU's cache instead.
static double time_frame(struct route *route)
{
    uint32_t pixels[64];
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++) {
        pixels[i] = scene_random() % PIXELS;
        route->input[pixels[i]] = (uint16_t)scene_random();
    }
    double start = clock_seconds();
    if (route->watch) {
        scene_check(route->producer, kiln_job_submit(route->job, NULL, NULL));
        scene_check(route->producer, kiln_flush(route->producer));
        take_version(route);
    } else {
        scene_check(route->producer, kiln_job_run(route->job));
    }
    double seconds = clock_seconds() - start;
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++) {
        const float *point = route->output + 3 * (size_t)pixels[i];
        scene_require(point[0] == (float)(pixels[i] % WIDTH * 2 + 1) &&
                          fabs(point[2] - (route->input[pixels[i]] / 500.0 + 1)) < 1e-3,
                      "a point is wrong");
    }
    scene_check(route->producer, kiln_finish(route->producer));
    return seconds;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(struct route *route, size_t frames)
{
    qsort(route->seconds, frames, sizeof *route->seconds, compare);
    return route->seconds[frames / 2] * 1e6;
}

int main(int count, char **arguments)
{
    scene_require(count == 4, "usage: bench_pipeline ADDRESS SECONDS mapped|socket");
    address = arguments[1];
    is_mapped = strcmp(arguments[3], "mapped") == 0;
    struct route *routes[] = {make_single_job(), make_pipeline()};
    for (int i = 0; i < 2 * WARM_UP_FRAMES; i++) {
        time_frame(routes[i % 2]);
    }
    size_t frames = 0;
    for (double end = clock_seconds() + strtod(arguments[2], NULL);
         frames < MOST_FRAMES && (!frames || clock_seconds() < end); frames++) {
        routes[0]->seconds[frames] = time_frame(routes[0]);
        routes[1]->seconds[frames] = time_frame(routes[1]);
    }
    for (int i = 0; i < BUFFERS; i++) {
        scene_check(routes[1]->producer,
                    kiln_named_remove(routes[1]->producer, KILN_NAMED_BUFFER, names[i]));
    }
    printf("{\"job_us\": %f, \"pipeline_us\": %f}\n", median_us(routes[0], frames),
           median_us(routes[1], frames));
    return 0;
}
