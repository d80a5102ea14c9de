// Fuzzes the daemon's ends of the rings, and the reader of runs that come as records. An input is a
// list of actions, each a number, a size and that many bytes. Some are the daemon's, and the others
// those of a client that may write anything into the shared memory.
#include "proto/ring.h"

#include <sys/param.h>

#include "server/session/run_record.h"
#include "tests/fuzz/fuzz.h"

enum action {
    OPEN,
    POLL,
    CLOSE,
    STORE_STATE,
    STORE_HEAD,
    APPEND,
    SEND,
    RECEIVE,
    ACTIONS
};

enum {
    NO_SOCKET = -1
};

static void read_run(const uint8_t *bytes, size_t size)
{
    static struct run run;
    struct error error = {0};
    fuzz_check_status(run_record_read(&run, bytes, size, &error), &error);
    if (!error.status) {
        assert(sizeof run.head + run.record_count * sizeof *run.records == size);
        msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
        assert(zone);
        msgpack_object_array changes = run_record_changes(&run, zone, &error);
        assert(changes.size % 3 == 0 && changes.size <= 3 * run.record_count);
        msgpack_zone_free(zone);
    }
}

static void receive(struct ring_reader *reader)
{
    static uint8_t bytes[2 * RING_BYTES];
    ssize_t size = ring_receive(reader, NO_SOCKET, bytes, sizeof bytes, NULL);
    assert(size <= RING_BYTES);
    if (size > 0) {
        read_run(bytes, (size_t)size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct ring ring;
    memset(&ring, 0, sizeof ring);
    struct ring_reader reader = {&ring};
    struct ring_writer client = {&ring};
    struct ring_writer daemon = {&ring};
    for (size_t at = 0; at + 2 <= size; at += 2 + data[at + 1]) {
        const struct iovec part = {(void *)(data + at + 2), MIN(data[at + 1], size - at - 2)};
        uint64_t word = 0;
        memcpy(&word, part.iov_base, MIN(part.iov_len, sizeof word));
        switch (data[at] % ACTIONS) {
        case OPEN:
            ring_open(&reader);
            break;
        case POLL:
            ring_poll(&reader);
            break;
        case CLOSE:
            ring_close(&reader);
            break;
        case STORE_STATE:
            ring.state = word;
            break;
        case STORE_HEAD:
            ring.head = (uint32_t)word;
            break;
        case APPEND:
        case SEND:
            assert(ring_send(data[at] % ACTIONS == SEND ? &daemon : &client, NO_SOCKET, &part, 1,
                             -1) <= (ssize_t)part.iov_len);
            break;
        default:
            receive(&reader);
        }
        assert((uint32_t)(reader.tail - reader.head) <= RING_BYTES);
    }
    return 0;
}
