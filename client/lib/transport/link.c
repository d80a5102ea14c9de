// The bytes to and from the daemon, and the thread that tells it that this client is alive.
#include "client/lib/transport/link.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/base/clock.h"
#include "proto/memfd.h"

enum {
    RING_POLLS = 8, // for each reading of the clock
    // A thread that has its core to itself polls this long before it first offers the core to
    // others. Offering takes a system call, during which a reply goes unseen.
    PATIENCE_NS = 60000,
    CROWDED_YIELD_NS = 5000, // an offer that takes this long was taken up
    CROWDED_YIELDS = 64,     // after such a one, so many more are made at once
};

// The thread shares only the sending half of the channel with the client's own.
struct tunnel {
    struct channel *channel;
    int socket;
    pthread_mutex_t sending;
    // The channel holds encrypted bytes that count as unsent, so no heartbeat may flush them.
    bool send_failed;
    bool has_thread;
    pthread_t thread;
    sem_t stop;
};

static void *send_heartbeats(void *argument)
{
    struct tunnel *tunnel = argument;
    for (;;) {
        struct timespec next = clock_timespec(clock_after_ms(tunnel->channel->beat_ms));
        if (sem_clockwait(&tunnel->stop, CLOCK_MONOTONIC, &next) == 0) {
            return NULL;
        }
        pthread_mutex_lock(&tunnel->sending);
        if (!tunnel->send_failed) {
            channel_beat(tunnel->channel, tunnel->socket); // the client's thread will see a failure
        }
        pthread_mutex_unlock(&tunnel->sending);
    }
}

// The thread starts with every signal blocked, so the program's handlers never run on it.
static enum status start_heartbeats(struct tunnel *tunnel, struct error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&tunnel->thread, NULL, send_heartbeats, tunnel);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        errno = failure;
        return error_errno(error, STATUS_SYSTEM, "cannot start the thread that sends heartbeats");
    }
    tunnel->has_thread = true;
    pthread_setname_np(tunnel->thread, "kiln-heartbeat");
    return STATUS_OK;
}

enum status link_secure(struct link *link, struct channel *channel, struct error *error)
{
    struct tunnel *tunnel = malloc(sizeof *tunnel);
    if (!tunnel) {
        channel_free(channel);
        return error_no_memory(error);
    }
    *tunnel = (struct tunnel){
        .channel = channel, .socket = link->socket, .sending = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&tunnel->stop, 0, 0);
    link->tunnel = tunnel;
    return channel->beat_ms ? start_heartbeats(tunnel, error) : STATUS_OK;
}

int link_add_rings(struct link *link, struct error *error)
{
    int memfd = memfd_make(sizeof *link->rings, error);
    if (memfd < 0) {
        return -1;
    }
    struct rings *rings = mmap(NULL, sizeof *rings, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (rings == MAP_FAILED) {
        error_no_memory(error);
        close(memfd);
        return -1;
    }
    link->rings = rings;
    return memfd;
}

void link_use_rings(struct link *link)
{
    link->out.ring = &link->rings->requests;
    link->in.ring = &link->rings->replies;
}

bool link_close_ring(struct link *link)
{
    ring_close(&link->in);
    return ring_has_unread(&link->in);
}

// Leaves the core to its other hardware thread for a moment, which may be the daemon's.
static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool has_input(struct link *link)
{
    if (!link->in.is_open) {
        ring_open(&link->in);
        return ring_has_unread(&link->in) || poll(&(struct pollfd){link->socket, POLLIN}, 1, 0) > 0;
    }
    for (int i = 0; i < RING_POLLS; i++) {
        ring_poll(&link->in);
        if (ring_has_unread(&link->in) || !link->in.is_open) {
            return true;
        }
        relax();
    }
    return false;
}

bool link_spin(struct link *link, int64_t start, int64_t deadline)
{
    bool found;
    for (int64_t now = start; !(found = has_input(link)) && now < deadline; now = clock_now()) {
        // Many clients on few cores must not starve each other, or the daemon.
        if (link->crowding || now > start + PATIENCE_NS) {
            sched_yield();
            link->crowding = clock_now() > now + CROWDED_YIELD_NS
                                 ? CROWDED_YIELDS
                                 : link->crowding - (link->crowding > 0);
        }
    }
    return (link->is_watched && link_close_ring(link)) || found;
}

static ssize_t tunnel_send(struct tunnel *tunnel, struct iovec part)
{
    pthread_mutex_lock(&tunnel->sending);
    ssize_t size = channel_send(tunnel->channel, tunnel->socket, &part, 1);
    tunnel->send_failed |= size < 0 && errno != EAGAIN;
    pthread_mutex_unlock(&tunnel->sending);
    return size;
}

ssize_t link_send(struct link *link, struct iovec part, int descriptor)
{
    ssize_t size = link->tunnel ? tunnel_send(link->tunnel, part)
                                : ring_send(&link->out, link->socket, &part, 1, descriptor);
    link->sent += size > 0 ? (size_t)size : 0;
    return size;
}

bool link_flush(struct link *link)
{
    struct tunnel *tunnel = link->tunnel;
    if (!tunnel) {
        return true;
    }
    pthread_mutex_lock(&tunnel->sending);
    bool works = channel_flush(tunnel->channel, link->socket);
    pthread_mutex_unlock(&tunnel->sending);
    return works;
}

bool link_has_unsent(const struct link *link)
{
    struct tunnel *tunnel = link->tunnel;
    if (!tunnel) {
        return false;
    }
    pthread_mutex_lock(&tunnel->sending);
    bool has_unsent = channel_has_unsent(tunnel->channel);
    pthread_mutex_unlock(&tunnel->sending);
    return has_unsent;
}

// A short read has emptied the socket, so no second system call is spent to learn that.
ssize_t link_receive(struct link *link, void *data, size_t room, bool *has_more)
{
    if (!link->tunnel) {
        ssize_t size = ring_receive(&link->in, link->socket, data, room, NULL);
        link->received += size > 0 ? (size_t)size : 0;
        *has_more = size == (ssize_t)room;
        return size;
    }
    struct channel *channel = link->tunnel->channel;
    ssize_t size = channel_receive(channel, link->socket, data, room);
    link->received = channel->in.total;
    *has_more = channel_has_unread(channel) || channel->in.end == CHANNEL_BUFFER_BYTES;
    return size;
}

void link_close(struct link *link, bool is_inherited)
{
    struct tunnel *tunnel = link->tunnel;
    if (tunnel) {
        // A forked child has no heartbeat thread, and may find its lock held for ever.
        if (tunnel->has_thread && !is_inherited) {
            sem_post(&tunnel->stop);
            pthread_join(tunnel->thread, NULL);
        }
        channel_free(tunnel->channel);
        free(tunnel);
    }
    if (link->rings) {
        munmap(link->rings, sizeof *link->rings);
    }
    if (link->socket >= 0) {
        if (!is_inherited) {
            shutdown(link->socket, SHUT_RDWR); // a child's copy must not keep the objects alive
        }
        close(link->socket);
    }
    *link = (struct link){.socket = -1};
}
