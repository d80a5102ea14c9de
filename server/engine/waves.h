// Sorts a batch's commands into waves, with one barrier between each wave and the next.
//
// A barrier holds up the whole queue, so each command goes in the earliest wave that follows every
// earlier command that it conflicts with: one whose bytes overlap its own, where either writes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Past these, what is known of a buffer is blurred over its whole length. That may cost a barrier,
// but keeps the work for each command bounded.
enum {
    WAVES_TOUCHES = 8192,
    WAVES_TOUCHES_PER_BUFFER = 64
};

struct touch {
    uint64_t start;
    uint64_t end;
    bool writes;
};

// What the open batch has done to one buffer. Zero is a buffer that nothing has touched.
struct history {
    uint64_t batch;
    struct note *notes;
    uint32_t note_count;
    uint32_t first_read;  // no read may come in an earlier wave,
    uint32_t first_write; // and no write
};

struct waves {
    uint64_t batch;
    uint32_t note_count;
    struct note {
        struct touch touch;
        uint32_t wave;
        struct note *next;
    } notes[WAVES_TOUCHES];
};

// Starts a batch, which outdates every history.
void waves_begin(struct waves *waves);

uint32_t waves_earliest(const struct waves *waves, const struct history *history,
                        struct touch touch);
void waves_note(struct waves *waves, struct history *history, struct touch touch, uint32_t wave);
