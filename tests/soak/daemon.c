// The soak's own daemon, and what it holds.
#include "tests/soak/daemon.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/support/clock.h"
#include "tests/remove_folder.h"
#include "tests/soak/nuisance.h"

enum {
    PATH_BYTES = 64
};

pid_t fork_bound(int signal)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child < 0) {
        soak_fail("cannot fork: %s", strerror(errno));
    }
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, (unsigned long)signal) || getppid() != parent)) {
        _exit(EXIT_FAILURE);
    }
    return child;
}

// The socket stays bound without listening. That keeps the port from any other program that asks
// for a free one, and lets the daemon have it.
static unsigned reserve_port(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder < 0 || setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(holder, (struct sockaddr *)&address, sizeof address) ||
        getsockname(holder, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
        soak_fail("cannot get a port on loopback: %s", strerror(errno));
    }
    return ntohs(address.sin_port);
}

static noreturn void become_daemon(const struct daemon *daemon, const char *program)
{
    char state[PATH_BYTES];
    char log[PATH_BYTES];
    char timeout[16];
    snprintf(state, sizeof state, "%s/state", daemon->folder);
    snprintf(log, sizeof log, "%s/kilnd.log", daemon->folder);
    snprintf(timeout, sizeof timeout, "%u", daemon->board->sizes.job_timeout_s);
    dup2(open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
    execl(program, program, "--device", "cpu", "--listen", daemon->board->unix_address, "--listen",
          daemon->board->tcp_address, "--state-dir", state, "--job-timeout", timeout,
          "--client-memory", NUISANCE_MEMORY_LIMIT, NULL);
    soak_fail("cannot run %s: %s", program, strerror(errno));
}

void daemon_start(struct daemon *daemon, const char *program)
{
    struct board *board = daemon->board;
    snprintf(daemon->folder, sizeof daemon->folder, "/var/tmp/kiln-soak-XXXXXX");
    if (!mkdtemp(daemon->folder)) {
        soak_fail("cannot make %s: %s", daemon->folder, strerror(errno));
    }
    printf("The daemon's log is %s/kilnd.log, which is kept if the soak fails\n", daemon->folder);
    snprintf(board->unix_address, sizeof board->unix_address, "unix:%s/kiln.sock", daemon->folder);
    snprintf(board->tcp_address, sizeof board->tcp_address, "tcp:127.0.0.1:%u", reserve_port());
    if ((daemon->supervisor = fork_bound(SIGTERM)) == 0) {
        become_daemon(daemon, program);
    }

    const kiln_connect_desc desc = KILN_DESC(kiln_connect_desc, .address = board->unix_address,
                                             .connect_timeout_ms = board->sizes.patience_s * 1000);
    while (kiln_connect(&desc, &daemon->client)) {
        kiln_close(daemon->client);
        if (waitpid(daemon->supervisor, NULL, WNOHANG)) {
            soak_fail("the daemon did not start");
        }
        usleep(20000);
    }
    char owner[32];
    snprintf(owner, sizeof owner, "user:%u", geteuid());
    const kiln_token_desc token = KILN_DESC(kiln_token_desc, .name = "soak", .owner = owner);
    soak_require(daemon->client, kiln_token_create(daemon->client, &token, board->token),
                 "making a token");
}

void daemon_stop(struct daemon *daemon)
{
    kiln_close(daemon->client);
    int ending = -1;
    if (kill(daemon->supervisor, SIGTERM) || waitpid(daemon->supervisor, &ending, 0) < 0 ||
        ending) {
        soak_fail("the daemon did not stop cleanly (wait status %d)", ending);
    }
    remove_folder(daemon->folder);
}

static kiln_info ask(const struct daemon *daemon)
{
    const kiln_info *info;
    soak_require(daemon->client, kiln_get_info(daemon->client, &info), "asking the daemon");
    if (info->engine_pid <= 1) {
        soak_fail("the daemon gives %u as its engine's process", info->engine_pid);
    }
    return *info;
}

static void run_probe(kiln_client *client)
{
    kiln_buffer *buffer;
    uint32_t word = 1;
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = sizeof word);
    soak_require(client, kiln_buffer_create(client, &desc, &buffer), "making a buffer");
    soak_require(client, kiln_buffer_read(buffer, 0, sizeof word, &word), "reading a buffer");
    if (word) {
        soak_fail("a new buffer holds %u", word);
    }
    kiln_buffer_destroy(buffer);
}

double daemon_kill_engine(struct daemon *daemon)
{
    kiln_info before = ask(daemon);
    daemon->board->kills++;
    double start = clock_seconds();
    if (kill((pid_t)before.engine_pid, SIGKILL)) {
        soak_fail("cannot kill the engine: %s", strerror(errno));
    }
    for (const kiln_info *info; kiln_get_info(daemon->client, &info) == KILN_OK;) {
        usleep(1000); // a signal takes a moment
    }
    soak_require(daemon->client, kiln_reconnect(daemon->client), "connecting again");
    run_probe(daemon->client);
    double seconds = clock_seconds() - start;
    daemon->board->recoveries++;
    if (ask(daemon).generation == before.generation) {
        soak_fail("the new engine has the old one's generation");
    }
    return seconds;
}

static struct process_usage measure_process(pid_t process)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *descriptors = opendir(path);
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    FILE *memory = fopen(path, "re");
    char pages[128];
    if (!descriptors || !memory || !fgets(pages, sizeof pages, memory)) {
        soak_fail("cannot look at process %d: %s", process, strerror(errno));
    }
    uint64_t resident = strtoull(pages + strcspn(pages, " "), NULL, 10);
    struct process_usage usage = {.resident_kib = resident * (uint64_t)getpagesize() / 1024};
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        usage.descriptors += entry->d_name[0] != '.';
    }
    closedir(descriptors);
    fclose(memory);
    return usage;
}

struct usage daemon_measure(const struct daemon *daemon)
{
    kiln_info info = ask(daemon);
    return (struct usage){info.clients, info.restarts, info.memory_used,
                          measure_process(daemon->supervisor),
                          measure_process((pid_t)info.engine_pid)};
}
