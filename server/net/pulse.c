// Tells whether the peer of a channel is still there.
//
// The sign of life is bytes arriving, whether or not we read them. But when we leave much unread,
// the peer's heartbeats may be stuck behind it. Then it is enough that the peer takes our bytes.
#include "server/net/pulse.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

// Well under the smallest window that Linux offers by default.
enum {
    MAY_BE_FULL_BYTES = 8 << 10
};

static uint64_t queued(int socket, unsigned long which)
{
    int size = 0;
    ioctl(socket, which, &size);
    return (uint64_t)size;
}

bool pulse_check(struct pulse *pulse, const struct channel *channel, int socket, uint64_t now_ms)
{
    uint64_t unread = queued(socket, SIOCINQ);
    uint64_t arrived = channel->in.total + unread;
    uint64_t acknowledged = channel->out.total - queued(socket, SIOCOUTQ);
    if (arrived != pulse->arrived ||
        (unread >= MAY_BE_FULL_BYTES && acknowledged != pulse->acknowledged)) {
        pulse->alive_ms = now_ms;
    }
    pulse->arrived = arrived;
    pulse->acknowledged = acknowledged;
    return now_ms - pulse->alive_ms < pulse->patience_ms;
}
