// Sends a channel's heartbeats, and tells whether its peer is still there.
//
// The sign of life is bytes arriving, whether or not we read them. But when we leave much unread,
// the peer's heartbeats may be stuck behind it. Then it is enough that the peer takes our bytes.
#include "server/net/pulse.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "proto/handshake.h"
#include "server/arithmetic.h"
#include "server/list.h"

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

static bool is_alive(struct pulse *pulse, uint64_t now_ms)
{
    uint64_t unread = queued(pulse->socket, SIOCINQ);
    uint64_t arrived = pulse->channel->in.total + unread;
    uint64_t acknowledged = pulse->channel->out.total - queued(pulse->socket, SIOCOUTQ);
    if (arrived != pulse->arrived ||
        (unread >= MAY_BE_FULL_BYTES && acknowledged != pulse->acknowledged)) {
        pulse->alive_ms = now_ms;
    }
    pulse->arrived = arrived;
    pulse->acknowledged = acknowledged;
    return now_ms - pulse->alive_ms < pulse->patience_ms;
}

static void on_due(uv_timer_t *timer)
{
    struct pulse *pulse = container_of(timer, struct pulse, timer);
    if (!is_alive(pulse, uv_now(timer->loop))) {
        pulse->beaten(pulse, PULSE_SILENT);
        return;
    }
    pulse->beaten(pulse, channel_beat(pulse->channel, pulse->socket) ? PULSE_ALIVE : PULSE_BROKEN);
}

void pulse_start(struct pulse *pulse, uv_loop_t *loop, struct channel *channel, int socket,
                 uint32_t patience_ms, pulse_fn *beaten)
{
    *pulse = (struct pulse){
        .channel = channel,
        .socket = socket,
        .beaten = beaten,
        .patience_ms = patience_ms,
        .alive_ms = uv_now(loop),
    };
    uint64_t period = handshake_beat_for(patience_ms);
    period = channel->beat_ms ? smaller(period, channel->beat_ms) : period;
    uv_timer_init(loop, &pulse->timer);
    uv_timer_start(&pulse->timer, on_due, period, period);
}
