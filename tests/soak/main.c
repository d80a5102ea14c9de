// The soak's conductor. It starts a daemon, and a process for each client, in three rounds:
//
//   warm-up  fills the caches and pools, after which resident memory is first measured
//   calm     kills clients on that same engine, so that a leak has nowhere to hide
//   storm    kills the engine too
//
// Greedy and runaway clients come and go in each, and must restart nothing.
// After each round, the clients leave, and the daemon must hold what it held before them.
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/support/clock.h"
#include "proto/array.h"
#include "tests/soak/daemon.h"
#include "tests/soak/nuisance.h"
#include "tests/soak/pipeline.h"
#include "tests/soak/work.h"

enum {
    VICTIMS_AT_ONCE = 16,
    SETTLING_SECONDS = 30
};

struct round {
    const char *name;
    uint32_t jobs, client_kills, nuisances, engine_kills;
};

struct conductor {
    struct board *board;
    struct daemon daemon;
    struct usage baseline;
    uint32_t clients_running;
    uint32_t victims_started;
    uint32_t victims_killed;
    uint32_t nuisances_started;
    pid_t nuisance;           // they come one at a time; 0 between them
    uint32_t late_recoveries; // these fail the soak only at its end, so that the rest is still seen
    double slowest_recovery;
};

noreturn void soak_fail(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "soak: %s\n", message);
    _exit(EXIT_FAILURE);
}

void soak_require(const kiln_client *client, kiln_status status, const char *doing)
{
    if (status) {
        soak_fail("%s: %s: %s", doing, kiln_status_name(status), kiln_message(client));
    }
}

// Each process sets its alarm anew whenever it makes progress.
static void report_hang(int signal)
{
    (void)signal;
    static const char message[] = "soak: a hang: no progress within --patience\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

// ---- Rounds

static pid_t spawn(struct board *board, void (*work)(struct board *, uint32_t), uint32_t number)
{
    pid_t child = fork_bound(SIGKILL);
    if (child == 0) {
        work(board, number);
        _exit(EXIT_SUCCESS);
    }
    return child;
}

static void reap_and_rest(struct conductor *conductor)
{
    int ending;
    for (pid_t child; (child = waitpid(-1, &ending, WNOHANG)) > 0;) {
        if (child == conductor->daemon.supervisor) {
            soak_fail("the daemon has ended (wait status %d)", ending);
        } else if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL &&
                   conductor->victims_killed < conductor->victims_started) {
            conductor->victims_killed++;
        } else if (ending == 0 && child == conductor->nuisance) {
            conductor->nuisance = 0;
        } else if (ending == 0) {
            conductor->clients_running--;
        } else {
            soak_fail("a client has failed (wait status %d)", ending);
        }
    }
    alarm(conductor->board->sizes.patience_s);
    usleep(2000);
}

static bool all_have_recovered(const struct board *board)
{
    for (uint32_t i = 0; i < board->sizes.clients; i++) {
        if (board->seats[i].recoveries != board->recoveries) {
            return false;
        }
    }
    return true;
}

static void kill_engine(struct conductor *conductor)
{
    double seconds = daemon_kill_engine(&conductor->daemon);
    conductor->slowest_recovery = MAX(conductor->slowest_recovery, seconds);
    conductor->late_recoveries += seconds * 1000 > conductor->board->sizes.recovery_ms;
}

// Kills are spread over the round's jobs. The engine is spared until every client has had a job
// checked since the last time, so each restart is seen by all, and while a nuisance is at work.
static void play(struct conductor *conductor, struct round round)
{
    struct board *board = conductor->board;
    uint64_t first_job = board->checked;
    uint32_t first_victim = conductor->victims_started;
    uint32_t first_nuisance = conductor->nuisances_started;
    board->round_is_over = false;
    for (; conductor->clients_running < board->sizes.clients; conductor->clients_running++) {
        spawn(board, work_as_client, conductor->clients_running);
    }
    for (uint32_t i = 0; i < board->sizes.pipelines; i++, conductor->clients_running++) {
        spawn(board, pipeline_run, i);
    }
    while (!board->round_is_over) {
        double progress = MIN(1, (double)(board->checked - first_job) / MAX(round.jobs, 1));
        while (conductor->victims_started - first_victim < progress * round.client_kills &&
               conductor->victims_started - conductor->victims_killed < VICTIMS_AT_ONCE) {
            bool follows = board->sizes.pipelines && conductor->victims_started % 11 == 0;
            spawn(board, follows ? pipeline_follow_and_die : work_as_victim,
                  SOAK_MOST_CLIENTS + conductor->victims_started++);
        }
        if (!conductor->nuisance && board->kills + 0.5 < progress * round.engine_kills &&
            all_have_recovered(board)) {
            kill_engine(conductor);
        }
        if (!conductor->nuisance &&
            conductor->nuisances_started - first_nuisance < progress * round.nuisances) {
            conductor->nuisance = spawn(board, nuisance_be, conductor->nuisances_started++);
        }
        reap_and_rest(conductor);
        board->round_is_over = progress == 1 && board->kills == round.engine_kills &&
                               conductor->victims_killed == first_victim + round.client_kills &&
                               conductor->nuisances_started == first_nuisance + round.nuisances &&
                               !conductor->nuisance;
    }
    while (conductor->clients_running) {
        reap_and_rest(conductor);
    }
}

// ---- What the daemon holds

static void print_usage(const char *when, struct usage usage)
{
    printf("%-8s memory_used %" PRIu64 ", clients %" PRIu64 "; engine %" PRIu64
           " descriptors, %" PRIu64 " KiB; supervisor %" PRIu64 " descriptors, %" PRIu64 " KiB\n",
           when, usage.memory_used, usage.clients, usage.engine.descriptors,
           usage.engine.resident_kib, usage.supervisor.descriptors, usage.supervisor.resident_kib);
}

// What has not come back, or NULL.
static const char *find_excess(struct usage now, struct usage then, uint64_t slack_kib)
{
    if (now.clients != then.clients) {
        return "the number of clients";
    }
    if (now.memory_used != then.memory_used) {
        return "memory_used";
    }
    if (now.engine.descriptors > then.engine.descriptors ||
        now.supervisor.descriptors > then.supervisor.descriptors) {
        return "the number of descriptors";
    }
    if (now.engine.resident_kib > then.engine.resident_kib + slack_kib ||
        now.supervisor.resident_kib > then.supervisor.resident_kib + slack_kib) {
        return "resident memory, within --slack-mib,";
    }
    return NULL;
}

static struct usage settle(struct conductor *conductor, const char *when, uint64_t slack_kib)
{
    work_audit(conductor->board, conductor->daemon.client);
    double deadline = clock_seconds() + SETTLING_SECONDS;
    struct usage usage;
    const char *excess;
    do {
        reap_and_rest(conductor);
        usage = daemon_measure(&conductor->daemon);
        excess = find_excess(usage, conductor->baseline, slack_kib);
    } while (excess && clock_seconds() < deadline);
    print_usage(when, usage);
    if (excess) {
        soak_fail("after the %s, %s is not back where it began", when, excess);
    }
    if (usage.restarts != conductor->board->kills) {
        soak_fail("the engine has restarted %" PRIu64 " times, but was killed %u times",
                  usage.restarts, conductor->board->kills);
    }
    return usage;
}

static void conduct(struct conductor *conductor)
{
    const struct sizes *sizes = &conductor->board->sizes;
    uint32_t jobs = sizes->jobs / 10;
    uint32_t kills = sizes->client_kills / 10;
    uint32_t warming = MIN(sizes->nuisances, 3); // those that load kernels, which stay loaded
    uint32_t nuisances = sizes->nuisances - warming;
    const struct round rounds[] = {
        {"warm-up", jobs, kills, warming},
        {"calm", 3 * jobs, 6 * kills, nuisances / 2},
        {"storm", sizes->jobs - 4 * jobs, sizes->client_kills - 7 * kills,
         nuisances - nuisances / 2, sizes->engine_kills},
    };
    work_publish(conductor->board, conductor->daemon.client);
    work_audit(conductor->board, conductor->daemon.client);
    conductor->baseline = daemon_measure(&conductor->daemon);
    print_usage("start", conductor->baseline);

    play(conductor, rounds[0]);
    conductor->baseline = settle(conductor, rounds[0].name, UINT32_MAX);
    for (size_t i = 1; i < COUNT_OF(rounds); i++) {
        play(conductor, rounds[i]);
        settle(conductor, rounds[i].name, (uint64_t)sizes->slack_mib * 1024);
    }
}

// ---- The command line

#define AT(member) offsetof(struct sizes, member)

static const struct {
    const char *name;
    size_t offset;
    uint32_t fallback;
    const char *help;
} options[] = {
    {"clients", AT(clients), 256, "that stay connected"},
    {"writers", AT(writers), 4, "of those, that update durable buffers"},
    {"pipelines", AT(pipelines), 4, "besides, each with a producer, a stage and a watcher"},
    {"jobs", AT(jobs), 1000000, "to check, at the least"},
    {"client-kills", AT(client_kills), 1000, "further clients, killed in mid-job"},
    {"engine-kills", AT(engine_kills), 50, "with SIGKILL"},
    {"nuisances", AT(nuisances), 64, "greedy and runaway clients, one at a time"},
    {"job-timeout", AT(job_timeout_s), 5, "the daemon's, which every eighth of those uses up"},
    {"recovery-ms", AT(recovery_ms), 2000, "from a kill until a job is done, at the most"},
    {"slack-mib", AT(slack_mib), 16, "that resident memory may grow by after the warm-up"},
    {"patience", AT(patience_s), 60, "seconds without progress that count as a hang"},
    {"seed", AT(seed), 1, "of the data"},
};

static noreturn void show_help(int status)
{
    puts("Usage: soak --kilnd PROGRAM [OPTION]...\n\nOptions:");
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        printf("  --%-12s N  %s (default: %u)\n", options[i].name, options[i].help,
               options[i].fallback);
    }
    exit(status);
}

// Returns the daemon's program.
static const char *read_options(int count, char **arguments, struct sizes *sizes)
{
    struct option known[COUNT_OF(options) + 3] = {
        [COUNT_OF(options)] = {"kilnd", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        known[i] = (struct option){options[i].name, required_argument, NULL, 'n'};
        *(uint32_t *)((char *)sizes + options[i].offset) = options[i].fallback;
    }
    const char *program = NULL;
    for (int kind, index; (kind = getopt_long(count, arguments, "", known, &index)) != -1;) {
        if (kind == 'k') {
            program = optarg;
        } else if (kind == 'n') {
            char *end;
            unsigned long long number = strtoull(optarg, &end, 10);
            if (*end || end == optarg || number > UINT32_MAX) {
                soak_fail("--%s takes a whole number, not '%s'", options[index].name, optarg);
            }
            *(uint32_t *)((char *)sizes + options[index].offset) = (uint32_t)number;
        } else {
            show_help(kind == 'h' ? EXIT_SUCCESS : 2);
        }
    }
    if (!program || optind < count) {
        show_help(2);
    }
    if (!sizes->clients || sizes->clients > SOAK_MOST_CLIENTS || sizes->writers > sizes->clients ||
        !sizes->patience_s) {
        soak_fail("give 1 to %d clients, no more writers than that, and some patience",
                  SOAK_MOST_CLIENTS);
    }
    return program;
}

int main(int count, char **arguments)
{
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) {
        soak_fail("out of memory");
    }
    const char *program = read_options(count, arguments, &board->sizes);
    struct conductor conductor = {board, {board}};
    double start = clock_seconds();
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    alarm(board->sizes.patience_s);

    daemon_start(&conductor.daemon, program);
    conduct(&conductor);
    daemon_stop(&conductor.daemon);

    printf("%u clients, %llu jobs checked and %llu interrupted, in %.0f s\n", board->sizes.clients,
           board->checked, board->interrupted, clock_seconds() - start);
    printf("%llu durable updates, %llu checks of a pair\n", board->durable_updates,
           board->durable_checks);
    printf("%llu frames checked after a stage\n", board->frames);
    printf("%u clients killed, %u engine kills, slowest recovery %.3f s\n",
           conductor.victims_killed, board->kills, conductor.slowest_recovery);
    printf("%u greedy and runaway clients\n", conductor.nuisances_started);
    if (conductor.late_recoveries) {
        soak_fail("%u recoveries took over %u ms", conductor.late_recoveries,
                  board->sizes.recovery_ms);
    }
    return EXIT_SUCCESS;
}
