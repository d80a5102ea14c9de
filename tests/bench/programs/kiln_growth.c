// Does one kind of work with COUNT items and then with ten times as many, checks the results, and
// prints as JSON what each phase cost in all, and the engine's memory at its end.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/array.h"
#include "tests/bench/programs/scene.h"

enum {
    GROWTH = 10,
    WARM_UP_COUNT = 4,
    JOBS_PER_PASS = 4, // over all the buffers, which are too many for one
    RUNS = 4,          // of a job with many steps
    RANGE_WORDS = 64,  // any device binds a range that starts at a multiple of this
    RANGE_BYTES = RANGE_WORDS * sizeof(uint32_t),
    NAME_BYTES = 32,
};

// Steps with this kernel give another result in any other order.
static const char mix_source[] = "#version 450\n"
                                 "layout(local_size_x = 1) in;\n"
                                 "layout(binding = 0) buffer Value { uint value; };\n"
                                 "layout(push_constant) uniform Push { uint term; };\n"
                                 "void main() { value = 3 * value + term; }\n";

static uint32_t mix(uint32_t value, uint32_t term)
{
    return 3 * value + term;
}

struct trial {
    const char *address;
    kiln_client *client;
    kiln_kernel *kernel;
    uint32_t engine;
    uint32_t count;
    long first_bytes; // the engine's memory after the warm-up, and 0 during it
    double phase_start, phase_start_cpu;
};

static long resident_bytes(uint32_t process)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%u/statm", process);
    FILE *file = fopen(text, "r");
    scene_require(file && fgets(text, sizeof text, file), "cannot read the engine's memory");
    fclose(file);
    return strtol(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void begin_phase(struct trial *trial)
{
    trial->phase_start_cpu = scene_cpu_seconds(trial->engine);
    trial->phase_start = clock_seconds();
}

// The next phase begins at once.
static void end_phase(struct trial *trial, const char *phase, unsigned runs)
{
    double seconds = clock_seconds() - trial->phase_start;
    double cpu = scene_cpu_seconds(trial->engine) - trial->phase_start_cpu;
    static const char *separator = "{\"phases\": [";
    if (trial->first_bytes) {
        printf("%s{\"phase\": \"%s\", \"count\": %u, \"seconds\": %.9f, \"engine_seconds\": %.9f, "
               "\"engine_bytes\": %ld}\n",
               separator, phase, trial->count, seconds / runs, cpu / runs,
               resident_bytes(trial->engine) - trial->first_bytes);
        separator = ",";
    }
    begin_phase(trial);
}

static void run_once(kiln_client *client, kiln_job *job)
{
    scene_check(client, kiln_job_run(job));
    kiln_job_destroy(job);
}

static kiln_argument *add_mix(kiln_job *job, kiln_kernel *kernel, kiln_buffer *buffer,
                              uint64_t offset, uint32_t term)
{
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1);
    kiln_step_bind_range(step, "value", buffer, offset, sizeof(uint32_t));
    return kiln_step_set(step, "term", KILN_UINT32, &term, 1);
}

static void check_mix(kiln_client *client, kiln_kernel *kernel, kiln_buffer *buffer)
{
    uint32_t value = scene_random();
    uint32_t term = scene_random();
    uint32_t result = 0;
    kiln_job *job = kiln_job_create(client);
    kiln_job_write(job, buffer, 0, sizeof value, &value);
    add_mix(job, kernel, buffer, 0, term);
    kiln_job_read(job, buffer, 0, sizeof result, &result);
    run_once(client, job);
    scene_require(result == mix(value, term), "a kernel's result is wrong");
}

// Closing and destroying return before the daemon has acted on them.
static void await_release(const struct trial *trial)
{
    double deadline = clock_seconds() + 20;
    const kiln_info *info;
    while ((info = scene_info(trial->client))->clients > 1 || info->memory_used) {
        scene_require(clock_seconds() < deadline, "the daemon keeps what was released");
    }
}

static void grow_clients(struct trial *trial)
{
    kiln_client **clients = scene_allocate(trial->count, sizeof *clients);
    for (uint32_t i = 0; i < trial->count; i++) {
        clients[i] = scene_connect(trial->address);
    }
    end_phase(trial, "connect", 1);
    for (uint32_t i = 0; i < trial->count; i++) {
        kiln_buffer *buffer = scene_buffer(clients[i], RANGE_BYTES, false);
        check_mix(clients[i], scene_kernel(clients[i], mix_source), buffer);
    }
    end_phase(trial, "load and run", 1);
    for (uint32_t i = 0; i < trial->count; i++) {
        kiln_close(clients[i]);
    }
    await_release(trial);
    end_phase(trial, "close", 1);
    free(clients);
}

// All are written before any is read, so two that overlap would be noticed.
static void use_buffers(const struct trial *trial, kiln_buffer **buffers)
{
    uint32_t *sent = scene_allocate(trial->count, sizeof *sent);
    uint32_t *received = scene_allocate(trial->count, sizeof *received);
    scene_randomize(sent, trial->count);
    uint32_t per_job = howmany(trial->count, JOBS_PER_PASS);
    for (int reading = 0; reading < 2; reading++) {
        for (uint32_t first = 0; first < trial->count; first += per_job) {
            kiln_job *job = kiln_job_create(trial->client);
            for (uint32_t i = first; i < MIN(first + per_job, trial->count); i++) {
                if (reading) {
                    kiln_job_read(job, buffers[i], 0, sizeof *received, &received[i]);
                } else {
                    kiln_job_write(job, buffers[i], 0, sizeof *sent, &sent[i]);
                }
            }
            run_once(trial->client, job);
        }
    }
    scene_require(!memcmp(sent, received, trial->count * sizeof *sent), "a read's result is wrong");
    free(sent);
    free(received);
}

static void cycle_buffers(struct trial *trial, uint64_t size, const char *const phases[3])
{
    kiln_buffer **buffers = scene_allocate(trial->count, sizeof *buffers);
    for (uint32_t i = 0; i < trial->count; i++) {
        buffers[i] = scene_buffer(trial->client, size, false);
    }
    end_phase(trial, phases[0], 1);
    use_buffers(trial, buffers);
    end_phase(trial, phases[1], 1);
    for (uint32_t i = 0; i < trial->count; i++) {
        kiln_buffer_destroy(buffers[i]);
    }
    await_release(trial);
    end_phase(trial, phases[2], 1);
    free(buffers);
}

static void grow_small_buffers(struct trial *trial)
{
    cycle_buffers(trial, RANGE_BYTES, (const char *[]){"create", "use", "destroy"});
}

// The second size meets a pool that is full of the first one's spare blocks.
static void grow_large_buffers(struct trial *trial)
{
    cycle_buffers(trial, 3 << 20, (const char *[]){"create 3 MiB", "use 3 MiB", "destroy 3 MiB"});
    cycle_buffers(trial, 5 << 20, (const char *[]){"create 5 MiB", "use 5 MiB", "destroy 5 MiB"});
}

// Step i works on the word at i * stride: its own or, with a stride of 0, the same as all others.
static void time_steps(struct trial *trial, size_t stride)
{
    size_t words = (trial->count - 1) * stride + 1;
    size_t bytes = words * sizeof(uint32_t);
    uint32_t *expected = scene_allocate(words, sizeof *expected);
    uint32_t *received = scene_allocate(words, sizeof *received);
    uint32_t *terms = scene_allocate(trial->count, sizeof *terms);
    kiln_argument **arguments = scene_allocate(trial->count, sizeof *arguments);
    kiln_buffer *buffer = scene_buffer(trial->client, bytes, false);
    scene_randomize(expected, words);
    scene_randomize(terms, trial->count);
    scene_check(trial->client, kiln_buffer_write(buffer, 0, bytes, expected));

    begin_phase(trial);
    kiln_job *job = kiln_job_create(trial->client);
    for (size_t i = 0; i < trial->count; i++) {
        arguments[i] = add_mix(job, trial->kernel, buffer, i * stride * sizeof(uint32_t), terms[i]);
    }
    end_phase(trial, "describe", 1);
    const struct {
        const char *name;
        uint32_t changes;
    } phases[] = {
        {"run", 0},
        {"run prepared, one argument changed", 1},
        {"run prepared, all changed", trial->count},
    };
    for (size_t phase = 0; phase < COUNT_OF(phases); phase++) {
        if (phase == 1) {
            scene_check(trial->client, kiln_job_prepare(job));
            end_phase(trial, "prepare", 1);
        }
        for (int run = 0; run < RUNS; run++) {
            for (size_t i = trial->count - phases[phase].changes; i < trial->count; i++) {
                terms[i] = scene_random();
                kiln_argument_set(arguments[i], KILN_UINT32, &terms[i], 1);
            }
            scene_check(trial->client, kiln_job_run(job));
            for (size_t i = 0; i < trial->count; i++) {
                expected[i * stride] = mix(expected[i * stride], terms[i]);
            }
        }
        end_phase(trial, phases[phase].name, RUNS);
        scene_check(trial->client, kiln_buffer_read(buffer, 0, bytes, received));
        scene_require(!memcmp(expected, received, bytes), "a long job's result is wrong");
        begin_phase(trial);
    }
    kiln_job_destroy(job);
    kiln_buffer_destroy(buffer);
    free(arguments);
    free(terms);
    free(received);
    free(expected);
}

static void grow_independent_steps(struct trial *trial)
{
    time_steps(trial, RANGE_WORDS);
}

static void grow_chained_steps(struct trial *trial)
{
    time_steps(trial, 0);
}

static void grow_reads(struct trial *trial)
{
    size_t bytes = trial->count * sizeof(uint32_t);
    uint32_t *sent = scene_allocate(bytes, 1);
    uint32_t *received = scene_allocate(bytes, 1);
    kiln_buffer *buffer = scene_buffer(trial->client, bytes, false);
    kiln_job *job = kiln_job_create(trial->client);
    kiln_job_write(job, buffer, 0, bytes, sent);
    for (size_t i = 0; i < trial->count; i++) {
        kiln_job_read(job, buffer, i * sizeof *received, sizeof *received, &received[i]);
    }
    begin_phase(trial);
    for (int run = 0; run < RUNS; run++) {
        scene_randomize(sent, trial->count);
        scene_check(trial->client, kiln_job_run(job));
        scene_require(!memcmp(sent, received, bytes), "a read's result is wrong");
    }
    end_phase(trial, "run", RUNS);
    kiln_job_destroy(job);
    kiln_buffer_destroy(buffer);
    free(sent);
    free(received);
}

static void grow_names(struct trial *trial)
{
    kiln_client *client = trial->client;
    char(*names)[NAME_BYTES] = scene_allocate(trial->count, sizeof *names);
    kiln_buffer **buffers = scene_allocate(trial->count, sizeof *buffers);
    for (uint32_t i = 0; i < trial->count; i++) {
        snprintf(names[i], sizeof *names, "%08x-%u", scene_random(), i);
        kiln_buffer *buffer = scene_buffer(client, sizeof *names, false);
        scene_check(client, kiln_buffer_write(buffer, 0, sizeof *names, names[i]));
        scene_check(client, kiln_buffer_publish(buffer, names[i], KILN_RESIDENT));
        kiln_buffer_destroy(buffer);
    }
    end_phase(trial, "publish", 1);
    for (uint32_t i = 0; i < trial->count; i++) {
        scene_check(client, kiln_buffer_open(client, names[i], &buffers[i]));
    }
    end_phase(trial, "open", 1);
    for (uint32_t i = 0; i < trial->count; i++) {
        char contents[NAME_BYTES];
        scene_check(client, kiln_buffer_read(buffers[i], 0, sizeof contents, contents));
        scene_require(!memcmp(contents, names[i], sizeof contents), "a read's result is wrong");
        kiln_buffer_destroy(buffers[i]);
    }
    begin_phase(trial);
    for (uint32_t i = 0; i < trial->count; i++) {
        scene_check(client, kiln_named_remove(client, KILN_NAMED_BUFFER, names[i]));
    }
    end_phase(trial, "remove", 1);
    free(buffers);
    free(names);
}

static const struct kind {
    const char *name;
    void (*grow)(struct trial *);
} kinds[] = {
    {"clients", grow_clients},
    {"small-buffers", grow_small_buffers},
    {"large-buffers", grow_large_buffers},
    {"independent-steps", grow_independent_steps},
    {"chained-steps", grow_chained_steps},
    {"reads", grow_reads},
    {"names", grow_names},
};

int main(int count, char **arguments)
{
    scene_require(count == 4, "usage: bench_growth ADDRESS KIND COUNT");
    const struct kind *kind = kinds;
    while (strcmp(kind->name, arguments[2]) != 0) {
        scene_require(++kind < kinds + COUNT_OF(kinds), "suite_growth.py lists the kinds");
    }
    uint32_t usual = (uint32_t)strtoul(arguments[3], NULL, 10);
    scene_require(usual > 0, "COUNT must be 1 or more");
    struct rlimit files;
    scene_require(!getrlimit(RLIMIT_NOFILE, &files) &&
                      !setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}),
                  "cannot raise the limit on open files");

    struct trial trial = {arguments[1], scene_connect(arguments[1]), .count = WARM_UP_COUNT};
    trial.engine = scene_info(trial.client)->engine_pid;
    trial.kernel = scene_kernel(trial.client, mix_source);
    kind->grow(&trial);
    trial.first_bytes = resident_bytes(trial.engine);
    for (trial.count = usual; trial.count <= usual * GROWTH; trial.count *= GROWTH) {
        begin_phase(&trial);
        kind->grow(&trial);
    }
    printf("]}\n");
    kiln_close(trial.client);
    return EXIT_SUCCESS;
}
