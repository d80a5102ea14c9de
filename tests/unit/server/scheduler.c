// The scheduler, over a stand-in GPU whose batches end when a test says so, and a stand-in clock.
#include "server/schedule/scheduler.h"

#include "server/resource/kernel.h"
#include "tests/check.h"

// Follows the declaration of a stand-in. CMakeLists.txt must list the function too.
#define REPLACES(function) __asm__("__wrap_" #function)

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

enum {
    MOST_JOBS = 4096,
    CONTEXTS = 9, // the last has an owner of its own
    BUFFERS = 4,
};

struct gpu_queue {
    uint64_t submitted;
    uint64_t reached;
    uint64_t follows;                // the batch of the other queue that the last submit waits for
    uint32_t order;                  // the batches of this queue that it waits for
    unsigned flags[GPU_QUEUE_DEPTH]; // by serial
    unsigned barriers;
};

static struct world {
    uint64_t now;
    uv_loop_t loop;
    struct gpu_info info;
    struct device device;
    struct quarantine quarantine;
    struct limits limits;
    struct scheduler scheduler;
    struct gpu_queue queues[GPU_QUEUES];
    struct owner owners[2];
    struct context contexts[CONTEXTS];
    struct buffer buffers[BUFFERS];
    uint64_t duration; // of every timed batch
    struct kernel kernel;
    struct error error;
    bool holds_back; // the jobs' may_start says no
    uint32_t job_count;
    uint32_t ended_count;
    uint32_t ended[MOST_JOBS];       // the jobs' numbers, in the order in which they ended
    enum status statuses[MOST_JOBS]; // by number
} world;

// ---- Stand-ins

uint64_t read_clock(void) REPLACES(uv_hrtime);
uint64_t read_clock(void)
{
    return world.now;
}

enum status create_queue(struct gpu *gpu, enum gpu_queue_kind kind, void (*wake)(void *),
                         void *context, struct gpu_queue **result) REPLACES(gpu_queue_create);
enum status create_queue(struct gpu *gpu, enum gpu_queue_kind kind, void (*wake)(void *),
                         void *context, struct gpu_queue **result)
{
    (void)gpu, (void)wake, (void)context;
    *result = &world.queues[kind];
    return STATUS_OK;
}

// The callers of these pass more arguments, which the stand-ins do not need.
enum status begin_batch(struct gpu_queue *queue, unsigned flags) REPLACES(gpu_queue_begin);
enum status begin_batch(struct gpu_queue *queue, unsigned flags)
{
    queue->flags[(queue->submitted + 1) % GPU_QUEUE_DEPTH] = flags;
    return STATUS_OK;
}

void record_copy(void) REPLACES(gpu_record_copy);
void record_copy(void)
{
}

void record_fill(void) REPLACES(gpu_record_fill);
void record_fill(void)
{
}

void record_arguments(void) REPLACES(gpu_record_arguments);
void record_arguments(void)
{
}

void record_dispatch(void) REPLACES(gpu_record_dispatch);
void record_dispatch(void)
{
}

uint64_t batch_duration(void) REPLACES(gpu_queue_duration_ns);
uint64_t batch_duration(void)
{
    return world.duration;
}

void record_barrier(struct gpu_queue *queue) REPLACES(gpu_record_barrier);
void record_barrier(struct gpu_queue *queue)
{
    queue->barriers++;
}

enum status submit_batch(struct gpu_queue *queue, struct gpu_order order)
    REPLACES(gpu_queue_submit);
enum status submit_batch(struct gpu_queue *queue, struct gpu_order order)
{
    queue->submitted++;
    queue->follows = order.other ? order.other->submitted : 0;
    queue->order = order.follows;
    return STATUS_OK;
}

enum status confirm_batch(void) REPLACES(gpu_queue_confirm);
enum status confirm_batch(void)
{
    return STATUS_OK;
}

enum status poll_queue(struct gpu_queue *queue, uint64_t *serial) REPLACES(gpu_queue_poll);
enum status poll_queue(struct gpu_queue *queue, uint64_t *serial)
{
    *serial = queue->reached;
    return STATUS_OK;
}

// ---- Jobs

static bool may_start(const struct job *job)
{
    (void)job;
    return !world.holds_back;
}

static void note_end(struct job *job, const struct error *failure)
{
    world.ended[world.ended_count++] = job->tag;
    world.statuses[job->tag] = failure ? failure->status : STATUS_OK;
}

static void complete(struct job *job, const struct error *failure)
{
    note_end(job, failure);
    job_release(job);
}

static void released(struct job *job)
{
    (void)job;
}

static struct job *create(int context)
{
    static const struct job_operations operations = {
        .may_start = may_start, .complete = complete, .abandon = note_end, .released = released};
    struct job *job = job_create(&world.contexts[context], NULL, &world.error);
    job->operations = &operations;
    job->tag = world.job_count++;
    return job;
}

// Queues a job that fills a buffer.
static struct job *add(int context, int buffer, bool bulk)
{
    struct job *job = create(context);
    job_fill(job, range_whole(&world.buffers[buffer]), 0);
    job->bulk = bulk;
    assert_int_equal(scheduler_add(&world.scheduler, job), STATUS_OK);
    return job;
}

static struct job *create_groups(int context, uint32_t groups)
{
    struct job *job = create(context);
    job_launch(job,
               &(struct launch){&world.kernel.program, &world.kernel, .groups = {groups, 1, 1}});
    return job;
}

static struct job *create_dispatch(void)
{
    return create_groups(0, 1);
}

// One turn of the engine's loop.
static enum status turn(void)
{
    scheduler_retire(&world.scheduler, &world.error);
    return scheduler_submit(&world.scheduler, &world.error);
}

static void end_batch(enum gpu_queue_kind kind)
{
    assert_true(world.queues[kind].reached < world.queues[kind].submitted);
    world.queues[kind].reached++;
    assert_int_equal(turn(), STATUS_OK);
}

// Ends the queue's batches, each after `each` nanoseconds, until so many jobs have ended.
static void run_until(enum gpu_queue_kind kind, uint32_t count, uint64_t each)
{
    turn();
    while (world.ended_count < count) {
        world.now += each;
        end_batch(kind);
    }
}

// How many of the jobs that have ended have at least this number.
static uint32_t ended_from(uint32_t first)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < world.ended_count; i++) {
        count += world.ended[i] >= first;
    }
    return count;
}

static void assert_submitted(uint64_t latency, uint64_t bulk)
{
    assert_int_equal(world.queues[GPU_LATENCY].submitted, latency);
    assert_int_equal(world.queues[GPU_BULK].submitted, bulk);
}

static int set_up(void **state)
{
    (void)state;
    memset(&world, 0, sizeof world);
    world.now = SECOND;
    world.info.has_second_queue = true;
    world.limits.job_timeout = 2;
    world.kernel.object = (struct object){OBJECT_KERNEL, 1};
    world.kernel.fingerprint = 7;
    uv_loop_init(&world.loop);
    device_init(&world.device, &world.loop);
    world.device.info = &world.info;
    world.duration = 1000;
    for (int i = 0; i < CONTEXTS; i++) {
        context_init(&world.contexts[i], &world.device, NULL, &world.owners[i == CONTEXTS - 1]);
    }
    for (int i = 0; i < BUFFERS; i++) {
        world.buffers[i].resource = (struct resource){{OBJECT_RESOURCE, 1}, .size = 256};
    }
    const struct scheduler_desc desc = {&world.device, &world.quarantine, &world.limits};
    return (int)scheduler_init(&world.scheduler, &desc, &world.error);
}

// Every job must end, and only once.
static int tear_down(void **state)
{
    (void)state;
    assert_int_equal(world.ended_count, world.job_count);
    job_free_spares(&world.device);
    uv_close((uv_handle_t *)&world.scheduler.wake, NULL);
    uv_close((uv_handle_t *)&world.scheduler.deadline, NULL);
    uv_run(&world.loop, UV_RUN_DEFAULT);
    return uv_loop_close(&world.loop);
}

// ---- Tests

static void all_that_is_ready_shares_a_submit(void **state)
{
    (void)state;
    add(0, 0, false);
    add(1, 1, false);
    turn();
    assert_submitted(1, 0);
    assert_int_equal(world.queues[GPU_LATENCY].barriers, 0);
    assert_int_equal(world.ended_count, 0);
    end_batch(GPU_LATENCY);
    assert_true(scheduler_is_idle(&world.scheduler));
}

static void jobs_that_conflict_get_a_barrier(void **state)
{
    (void)state;
    add(0, 0, false);
    add(1, 0, false);
    turn();
    assert_int_equal(world.queues[GPU_LATENCY].barriers, 1);
    end_batch(GPU_LATENCY);
}

static void a_deep_queue_does_not_crowd_out_another_context(void **state)
{
    (void)state;
    for (int i = 0; i < 400; i++) {
        add(0, 0, false);
    }
    uint32_t late = add(1, 1, false)->tag;
    turn();
    end_batch(GPU_LATENCY);
    assert_in_range(world.ended_count, 2, 400);
    assert_int_equal(world.ended[world.ended_count - 1], late);
    while (!scheduler_is_idle(&world.scheduler)) {
        end_batch(GPU_LATENCY);
    }
}

static void a_contexts_jobs_keep_their_order_across_the_queues(void **state)
{
    (void)state;
    add(0, 0, false);
    add(0, 1, true);
    add(0, 0, false);
    turn();
    assert_submitted(1, 1);
    assert_int_equal(world.queues[GPU_BULK].follows, 1);
    end_batch(GPU_LATENCY);
    assert_submitted(1, 1);
    end_batch(GPU_BULK);
    end_batch(GPU_LATENCY);
    assert_memory_equal(world.ended, ((uint32_t[]){0, 1, 2}), 3 * sizeof(uint32_t));
}

static void a_small_job_passes_a_bulk_one_unless_they_share_a_buffer(void **state)
{
    (void)state;
    add(0, 0, true);
    turn();
    add(1, 1, false);
    add(1, 0, false);
    turn();
    end_batch(GPU_LATENCY);
    assert_int_equal(world.ended_count, 1);
    assert_submitted(1, 1);
    end_batch(GPU_BULK);
    end_batch(GPU_LATENCY);
    assert_memory_equal(world.ended, ((uint32_t[]){1, 0, 2}), 3 * sizeof(uint32_t));
}

static void a_new_kernel_is_timed_before_it_shares_a_batch(void **state)
{
    (void)state;
    scheduler_add(&world.scheduler, create_dispatch());
    turn();
    assert_submitted(0, 1);
    end_batch(GPU_BULK);
    scheduler_add(&world.scheduler, create_dispatch());
    turn();
    assert_submitted(1, 1);
    end_batch(GPU_LATENCY);
}

static void a_job_that_may_not_start_expires_at_its_deadline(void **state)
{
    (void)state;
    world.holds_back = true;
    struct job *job = create(0);
    job->deadline = world.now + MILLISECOND;
    scheduler_add(&world.scheduler, job);
    turn();
    assert_int_equal(world.ended_count, 0);
    world.now += MILLISECOND;
    turn();
    assert_submitted(0, 0);
    assert_int_equal(world.statuses[0], STATUS_EXPIRED);
}

static void a_job_of_many_parts_is_ended_between_them_with_no_restart(void **state)
{
    (void)state;
    struct job *job = create(0);
    for (int i = 0; i < 10 * RECORDER_COMMANDS; i++) {
        job_fill(job, range_whole(&world.buffers[0]), 0);
    }
    job->bulk = true;
    scheduler_add(&world.scheduler, job);
    turn();
    while (world.ended_count == 0) {
        world.now += SECOND / 10 * 9;
        assert_int_equal(turn(), STATUS_OK);
        end_batch(GPU_BULK);
    }
    assert_int_equal(world.statuses[0], STATUS_TIMED_OUT);
    assert_true(world.queues[GPU_BULK].submitted < 10);
}

static void an_overdue_job_is_told_from_those_that_it_takes_with_it(void **state)
{
    (void)state;
    struct job *overdue = add(0, 0, true);
    turn();
    world.now += SECOND;
    struct job *running = add(1, 1, false);
    add(0, 0, false);
    assert_int_equal(turn(), STATUS_OK);
    world.now += SECOND;
    assert_int_equal(scheduler_retire(&world.scheduler, &world.error), STATUS_TIMED_OUT);
    scheduler_abandon(&world.scheduler, &world.error);
    assert_int_equal(world.statuses[0], STATUS_TIMED_OUT);
    assert_int_equal(world.statuses[1], STATUS_OUTCOME_UNKNOWN);
    assert_int_equal(world.statuses[2], STATUS_NOT_RUN);
    job_release(overdue);
    job_release(running);
}

static void a_kernel_on_probation_has_the_gpu_to_itself(void **state)
{
    (void)state;
    world.kernel.suspected = true;
    world.quarantine.suspects[world.quarantine.suspects_added++] =
        (struct suspect){{7}, .probation = 2};
    add(1, 1, false);
    scheduler_add(&world.scheduler, create_dispatch());
    turn();
    assert_submitted(1, 0);
    add(1, 1, false);
    end_batch(GPU_LATENCY);
    assert_submitted(1, 1);
    end_batch(GPU_BULK);
    assert_int_equal(world.quarantine.suspects[0].probation, 1);
    end_batch(GPU_LATENCY);
}

static void a_kernel_that_is_run_far_larger_is_timed_again(void **state)
{
    (void)state;
    scheduler_add(&world.scheduler, create_groups(0, 10));
    run_until(GPU_BULK, 1, 0);
    scheduler_add(&world.scheduler, create_groups(0, 30));
    run_until(GPU_LATENCY, 2, 0);
    world.duration = SECOND;
    for (uint32_t count = 3; count < 5; count++) {
        scheduler_add(&world.scheduler, create_groups(0, 50));
        run_until(GPU_BULK, count, 0);
    }
    scheduler_add(&world.scheduler, create_groups(0, 10));
    run_until(GPU_LATENCY, 5, 0);
    assert_submitted(2, 3);
}

static void a_kernel_that_turns_slow_holds_few_and_restarts_nothing(void **state)
{
    (void)state;
    scheduler_add(&world.scheduler, create_dispatch());
    run_until(GPU_BULK, 1, 0);
    for (int i = 0; i < 100; i++) {
        struct job *job = create_dispatch();
        job->has_loops = true;
        scheduler_add(&world.scheduler, job);
    }
    turn();
    world.now += 8 * SECOND;
    assert_int_equal(turn(), STATUS_OK);
    end_batch(GPU_LATENCY);
    end_batch(GPU_LATENCY);
    assert_int_equal(world.ended_count, 1 + 16);
    world.duration = SECOND;
    run_until(GPU_BULK, 101, SECOND);
}

// One owner has eight contexts, and the other one. Returns the other's share of the first jobs.
static double share_of_lone_context(enum gpu_queue_kind kind)
{
    const uint32_t each = kind == GPU_BULK ? 50 : 400;
    for (int context = 0; context < CONTEXTS; context++) {
        for (uint32_t i = 0; i < each; i++) {
            add(context, 0, kind == GPU_BULK)->cost_ns = 10000;
        }
    }
    run_until(kind, each, MILLISECOND);
    double share = (double)ended_from((CONTEXTS - 1) * each) / world.ended_count;
    run_until(kind, world.job_count, MILLISECOND);
    return share;
}

static void more_contexts_get_no_more_of_the_bulk_queue(void **state)
{
    (void)state;
    assert_float_equal(share_of_lone_context(GPU_BULK), 0.5, 0.06);
}

static void more_contexts_get_no_more_of_the_latency_queue(void **state)
{
    (void)state;
    assert_float_equal(share_of_lone_context(GPU_LATENCY), 0.5, 0.02);
}

static void weights_divide_the_bulk_queue(void **state)
{
    (void)state;
    world.owners[1].share.weight = 3;
    assert_float_equal(share_of_lone_context(GPU_BULK), 0.75, 0.06);
}

static void weights_divide_the_latency_queue(void **state)
{
    (void)state;
    world.owners[0].share.weight = 3;
    assert_float_equal(share_of_lone_context(GPU_LATENCY), 0.25, 0.02);
}

static void bulk_turns_go_by_time_and_not_by_jobs(void **state)
{
    (void)state;
    for (int i = 0; i < 2000; i++) {
        add(i / 1000, 0, true)->cost_ns = SECOND;
    }
    turn();
    while (world.ended_count < 550) {
        const struct batch_queue *queue = &world.scheduler.queues[GPU_BULK];
        bool is_long = queue->batches[queue->submitted % GPU_QUEUE_DEPTH].job->tag < 1000;
        world.now += is_long ? 100 * MILLISECOND : 10 * MILLISECOND;
        end_batch(GPU_BULK);
    }
    assert_in_range(ended_from(1000), 495, 505);
    run_until(GPU_BULK, 2000, 0);
}

// Queues a job that uploads into one buffer, fills another, and downloads that.
static void add_round_trip(int context, uint64_t offset)
{
    const uint64_t size = 8 << 20;
    struct range ranges[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        world.buffers[i].resource.on_host = i == 0 || i == 3;
        ranges[i] = (struct range){&world.buffers[i], offset, size};
    }
    struct job *job = create(context);
    job_copy(job, ranges[1], ranges[0]);
    job_copy(job, ranges[2], ranges[1]);
    job_copy(job, ranges[3], ranges[2]);
    assert_int_equal(scheduler_add(&world.scheduler, job), STATUS_OK);
}

static void transfers_overlap_unless_they_conflict(void **state)
{
    (void)state;
    const struct gpu_queue *bulk = &world.queues[GPU_BULK];
    world.info.overlaps = world.info.has_copy_engines = true;
    add_round_trip(0, 0);
    add_round_trip(0, 8 << 20);
    add_round_trip(0, 8 << 20);
    turn();
    assert_submitted(0, 6);
    assert_memory_equal(bulk->flags + 1, ((unsigned[]){GPU_UPLOADS, 0, GPU_DOWNLOADS}),
                        3 * sizeof(unsigned));
    assert_int_equal(bulk->order, 1); // a download follows only its own job's kernel
    end_batch(GPU_BULK);
    assert_int_equal(bulk->order, 6); // the third upload follows the second job's upload and kernel
    run_until(GPU_BULK, 3, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(all_that_is_ready_shares_a_submit),
        TEST(jobs_that_conflict_get_a_barrier),
        TEST(a_deep_queue_does_not_crowd_out_another_context),
        TEST(a_contexts_jobs_keep_their_order_across_the_queues),
        TEST(a_small_job_passes_a_bulk_one_unless_they_share_a_buffer),
        TEST(a_new_kernel_is_timed_before_it_shares_a_batch),
        TEST(a_job_that_may_not_start_expires_at_its_deadline),
        TEST(an_overdue_job_is_told_from_those_that_it_takes_with_it),
        TEST(a_job_of_many_parts_is_ended_between_them_with_no_restart),
        TEST(a_kernel_on_probation_has_the_gpu_to_itself),
        TEST(a_kernel_that_is_run_far_larger_is_timed_again),
        TEST(a_kernel_that_turns_slow_holds_few_and_restarts_nothing),
        TEST(more_contexts_get_no_more_of_the_bulk_queue),
        TEST(more_contexts_get_no_more_of_the_latency_queue),
        TEST(weights_divide_the_bulk_queue),
        TEST(weights_divide_the_latency_queue),
        TEST(bulk_turns_go_by_time_and_not_by_jobs),
        TEST(transfers_overlap_unless_they_conflict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
