// Sends a channel's heartbeats, and tells whether its peer is still there.
//
// The sign of life is bytes arriving, whether or not we read them. But when we leave much unread,
// the peer's heartbeats may be stuck behind it. Then it is enough that the peer takes our bytes.
#include "server/net/heartbeat.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "proto/handshake.h"
#include "server/base/arithmetic.h"
#include "server/base/list.h"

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

static bool is_alive(struct heartbeat *heartbeat, uint64_t now_ms)
{
    uint64_t unread = queued(heartbeat->socket, SIOCINQ);
    uint64_t arrived = heartbeat->channel->in.total + unread;
    uint64_t acknowledged = heartbeat->channel->out.total - queued(heartbeat->socket, SIOCOUTQ);
    if (arrived != heartbeat->arrived ||
        (unread >= MAY_BE_FULL_BYTES && acknowledged != heartbeat->acknowledged)) {
        heartbeat->alive_ms = now_ms;
    }
    heartbeat->arrived = arrived;
    heartbeat->acknowledged = acknowledged;
    return now_ms - heartbeat->alive_ms < heartbeat->timeout_ms;
}

static void on_due(uv_timer_t *timer)
{
    struct heartbeat *heartbeat = container_of(timer, struct heartbeat, timer);
    if (!is_alive(heartbeat, uv_now(timer->loop))) {
        heartbeat->on_beat(heartbeat, HEARTBEAT_SILENT);
        return;
    }
    heartbeat->on_beat(heartbeat, channel_beat(heartbeat->channel, heartbeat->socket)
                                      ? HEARTBEAT_ALIVE
                                      : HEARTBEAT_BROKEN);
}

void heartbeat_start(struct heartbeat *heartbeat, uv_loop_t *loop, struct channel *channel,
                     int socket, uint32_t timeout_ms, heartbeat_fn *on_beat)
{
    *heartbeat = (struct heartbeat){
        .channel = channel,
        .socket = socket,
        .on_beat = on_beat,
        .timeout_ms = timeout_ms,
        .alive_ms = uv_now(loop),
    };
    uint64_t period = handshake_beat_for(timeout_ms);
    period = channel->beat_ms ? smaller(period, channel->beat_ms) : period;
    uv_timer_init(loop, &heartbeat->timer);
    uv_timer_start(&heartbeat->timer, on_due, period, period);
}
