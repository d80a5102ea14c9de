// Raw frames from a file or a pipe.
#include "client/cli/depth/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 50,     // how long a stop can go unnoticed
    PIPE_BYTES = 1 << 20, // the default of 64 KiB wakes both ends ten times a frame
};

enum status depth_feed_open(struct depth_feed *feed, const char *path, size_t frame_bytes,
                            struct error *error)
{
    bool piped = strcmp(path, "-") == 0;
    *feed = (struct depth_feed){
        .name = piped ? "standard input" : path,
        .descriptor =
            piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC),
        .frame_bytes = frame_bytes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    struct stat about;
    if (feed->descriptor < 0 || fstat(feed->descriptor, &about) != 0) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", feed->name);
    }
    if (S_ISREG(about.st_mode)) {
        feed->frames = (uint64_t)about.st_size / frame_bytes;
    } else if (S_ISFIFO(about.st_mode)) {
        fcntl(feed->descriptor, F_SETPIPE_SZ, PIPE_BYTES); // a refusal only costs speed
    }
    return STATUS_OK;
}

static bool read_frame(struct depth_feed *feed, uint8_t *frame, struct error *error)
{
    size_t have = 0;
    while (have < feed->frame_bytes) {
        if (feed->stopped) {
            return false;
        }
        if (poll(&(struct pollfd){feed->descriptor, POLLIN}, 1, PATIENCE_MS) == 0) {
            continue;
        }
        ssize_t got = read(feed->descriptor, frame + have, feed->frame_bytes - have);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            have += (size_t)got;
        } else if (errno != EINTR && errno != EAGAIN) {
            error_errno(error, STATUS_SYSTEM, "cannot read %s", feed->name);
            return false;
        }
    }
    if (have == feed->frame_bytes) {
        feed->frames_read++;
        return true;
    }
    if (have > 0) {
        error_set(error, STATUS_INVALID,
                  "%s ends within frame %" PRIu64 ", after %zu of its %zu bytes; check --raw",
                  feed->name, feed->frames_read, have, feed->frame_bytes);
    } else if (feed->frames_read == 0) {
        error_set(error, STATUS_INVALID, "%s is empty", feed->name);
    }
    return false;
}

static void *drain(void *user)
{
    struct depth_feed *feed = user;
    struct error error = {0};
    for (bool more = true; more;) {
        more = read_frame(feed, feed->arriving, &error);
        pthread_mutex_lock(&feed->lock);
        if (more) {
            uint8_t *stale = feed->newest;
            feed->newest = feed->arriving;
            feed->arriving = stale;
            feed->newest_number = feed->frames_read - 1;
            feed->fresh = true;
        } else {
            feed->ended = true;
            feed->failure = error;
        }
        pthread_cond_signal(&feed->changed);
        pthread_mutex_unlock(&feed->lock);
    }
    return NULL;
}

enum status depth_feed_keep_newest(struct depth_feed *feed, struct error *error)
{
    feed->arriving = malloc(feed->frame_bytes);
    feed->newest = malloc(feed->frame_bytes);
    if (!feed->arriving || !feed->newest) {
        return error_no_memory(error);
    }
    errno = pthread_create(&feed->thread, NULL, drain, feed);
    feed->draining = errno == 0;
    return feed->draining ? STATUS_OK : error_errno(error, STATUS_SYSTEM, "cannot start a thread");
}

bool depth_feed_take(struct depth_feed *feed, void *frame, uint64_t *number, struct error *error)
{
    if (!feed->draining) {
        *number = feed->frames_read;
        return read_frame(feed, frame, error);
    }
    pthread_mutex_lock(&feed->lock);
    while (!feed->fresh && !feed->ended) {
        pthread_cond_wait(&feed->changed, &feed->lock);
    }
    bool taken = feed->fresh;
    if (taken) {
        memcpy(frame, feed->newest, feed->frame_bytes);
        *number = feed->newest_number;
        feed->fresh = false;
    } else {
        *error = feed->failure;
    }
    pthread_mutex_unlock(&feed->lock);
    return taken;
}

void depth_feed_stop(struct depth_feed *feed)
{
    feed->stopped = true;
}

void depth_feed_close(struct depth_feed *feed)
{
    depth_feed_stop(feed);
    if (feed->draining) {
        pthread_join(feed->thread, NULL);
    }
    if (feed->descriptor >= 0) {
        close(feed->descriptor);
    }
    free(feed->arriving);
    free(feed->newest);
}
