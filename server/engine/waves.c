// Sorts a batch's commands into waves.
#include "server/engine/waves.h"

#include <stddef.h>

#include "server/arithmetic.h"

void waves_begin(struct waves *waves)
{
    waves->batch++;
    waves->note_count = 0;
}

static bool conflict(struct touch a, struct touch b)
{
    return (a.writes || b.writes) && a.start < b.end && b.start < a.end;
}

uint32_t waves_earliest(const struct waves *waves, const struct history *history,
                        struct touch touch)
{
    if (history->batch != waves->batch) {
        return 0;
    }
    uint32_t wave = touch.writes ? history->first_write : history->first_read;
    for (const struct note *note = history->notes; note; note = note->next) {
        if (note->wave >= wave && conflict(note->touch, touch)) {
            wave = note->wave + 1;
        }
    }
    return wave;
}

static void blur(struct history *history, const struct note *notes)
{
    for (const struct note *note = notes; note; note = note->next) {
        history->first_write = larger(history->first_write, note->wave + 1);
        if (note->touch.writes) {
            history->first_read = larger(history->first_read, note->wave + 1);
        }
    }
    history->notes = NULL;
    history->note_count = 0;
}

// Lets an existing note stand for the new touch too, where that loses nothing. So neither a ring of
// slots nor a chain of steps over one range makes the history grow.
static bool absorb(struct note *note, struct touch touch, uint32_t wave)
{
    struct touch *old = &note->touch;
    if (old->writes != touch.writes) {
        return false;
    }
    if (old->start == touch.start && old->end == touch.end) {
        note->wave = larger(note->wave, wave);
        return true;
    }
    if (note->wave == wave && old->start <= touch.end && touch.start <= old->end) {
        old->start = smaller(old->start, touch.start);
        old->end = larger(old->end, touch.end);
        return true;
    }
    return false;
}

void waves_note(struct waves *waves, struct history *history, struct touch touch, uint32_t wave)
{
    if (history->batch != waves->batch) {
        *history = (struct history){.batch = waves->batch};
    }
    for (struct note *note = history->notes; note; note = note->next) {
        if (absorb(note, touch, wave)) {
            return;
        }
    }
    struct note note = {touch, wave, history->notes};
    if (waves->note_count == WAVES_TOUCHES || history->note_count == WAVES_TOUCHES_PER_BUFFER) {
        blur(history, &note);
        return;
    }
    history->notes = &waves->notes[waves->note_count++];
    history->note_count++;
    *history->notes = note;
}
