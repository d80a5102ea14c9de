// A connection's share of one turn of the loop.
#pragma once

// One system call goes on copying for as long as the peer keeps up, while other clients wait. Less
// than this would slow a large transfer down.
enum {
    TURN_BULK_BYTES = 256 << 10
};
