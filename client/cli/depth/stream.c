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
    POLL_MS = 50,         // how long a stop can go unnoticed
    PIPE_BYTES = 1 << 20, // the default of 64 KiB wakes both ends ten times a frame
};

enum status depth_stream_open(struct depth_stream *stream, const char *path, size_t frame_bytes,
                              struct error *error)
{
    bool piped = strcmp(path, "-") == 0;
    *stream = (struct depth_stream){
        .name = piped ? "standard input" : path,
        .descriptor =
            piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC),
        .frame_bytes = frame_bytes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    struct stat about;
    if (stream->descriptor < 0 || fstat(stream->descriptor, &about) != 0) {
        return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", stream->name);
    }
    if (S_ISREG(about.st_mode)) {
        stream->frames = (uint64_t)about.st_size / frame_bytes;
    } else if (S_ISFIFO(about.st_mode)) {
        fcntl(stream->descriptor, F_SETPIPE_SZ, PIPE_BYTES); // a refusal only costs speed
    }
    return STATUS_OK;
}

static bool read_frame(struct depth_stream *stream, uint8_t *frame, struct error *error)
{
    size_t have = 0;
    while (have < stream->frame_bytes) {
        if (stream->stopped) {
            return false;
        }
        if (poll(&(struct pollfd){stream->descriptor, POLLIN}, 1, POLL_MS) == 0) {
            continue;
        }
        ssize_t got = read(stream->descriptor, frame + have, stream->frame_bytes - have);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            have += (size_t)got;
        } else if (errno != EINTR && errno != EAGAIN) {
            error_errno(error, STATUS_SYSTEM, "cannot read %s", stream->name);
            return false;
        }
    }
    if (have == stream->frame_bytes) {
        stream->frames_read++;
        return true;
    }
    if (have > 0) {
        error_set(error, STATUS_INVALID,
                  "%s ends within frame %" PRIu64 ", after %zu of its %zu bytes; check --raw",
                  stream->name, stream->frames_read, have, stream->frame_bytes);
    } else if (stream->frames_read == 0) {
        error_set(error, STATUS_INVALID, "%s is empty", stream->name);
    }
    return false;
}

static void *drain(void *user)
{
    struct depth_stream *stream = user;
    struct error error = {0};
    for (bool more = true; more;) {
        more = read_frame(stream, stream->arriving, &error);
        pthread_mutex_lock(&stream->lock);
        if (more) {
            uint8_t *stale = stream->newest;
            stream->newest = stream->arriving;
            stream->arriving = stale;
            stream->newest_number = stream->frames_read - 1;
            stream->fresh = true;
        } else {
            stream->ended = true;
            stream->failure = error;
        }
        pthread_cond_signal(&stream->changed);
        pthread_mutex_unlock(&stream->lock);
    }
    return NULL;
}

enum status depth_stream_keep_newest(struct depth_stream *stream, struct error *error)
{
    stream->arriving = malloc(stream->frame_bytes);
    stream->newest = malloc(stream->frame_bytes);
    if (!stream->arriving || !stream->newest) {
        return error_no_memory(error);
    }
    errno = pthread_create(&stream->thread, NULL, drain, stream);
    stream->draining = errno == 0;
    return stream->draining ? STATUS_OK
                            : error_errno(error, STATUS_SYSTEM, "cannot start a thread");
}

bool depth_stream_take(struct depth_stream *stream, void *frame, uint64_t *number,
                       struct error *error)
{
    if (!stream->draining) {
        *number = stream->frames_read;
        return read_frame(stream, frame, error);
    }
    pthread_mutex_lock(&stream->lock);
    while (!stream->fresh && !stream->ended) {
        pthread_cond_wait(&stream->changed, &stream->lock);
    }
    bool taken = stream->fresh;
    if (taken) {
        memcpy(frame, stream->newest, stream->frame_bytes);
        *number = stream->newest_number;
        stream->fresh = false;
    } else {
        *error = stream->failure;
    }
    pthread_mutex_unlock(&stream->lock);
    return taken;
}

void depth_stream_stop(struct depth_stream *stream)
{
    stream->stopped = true;
}

void depth_stream_close(struct depth_stream *stream)
{
    depth_stream_stop(stream);
    if (stream->draining) {
        pthread_join(stream->thread, NULL);
    }
    if (stream->descriptor >= 0) {
        close(stream->descriptor);
    }
    free(stream->arriving);
    free(stream->newest);
}
