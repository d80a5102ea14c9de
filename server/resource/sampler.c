// Samplers' names.
#include "server/resource/sampler.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static const char *const wraps[] = {
    [GPU_CLAMP] = "clamp",   [GPU_REPEAT] = "repeat",
    [GPU_MIRROR] = "mirror", [GPU_MIRROR_ONCE] = "mirroronce",
    [GPU_BORDER] = "border",
};

enum {
    NAMES_FILTER = 1,
    NAMES_WRAP = 2,
    ALL_AXES = 7
};

static bool skip_word(struct text *rest, const char *word)
{
    size_t length = strlen(word);
    if (rest->size < length || strncasecmp(rest->data, word, length) != 0) {
        return false;
    }
    *rest = (struct text){rest->data + length, rest->size - length};
    return true;
}

// A bit for each axis that the letters after a wrap mode name. In "ClampVolume" they name none.
static unsigned read_axes(struct text rest)
{
    static const char *const letters[] = {"u", "v", "w"};
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        axes |= (unsigned)skip_word(&rest, letters[axis]) << axis;
    }
    bool word_ends = rest.size == 0 || !islower((unsigned char)rest.data[0]);
    for (int wrap = 0; wrap < GPU_WRAPS; wrap++) {
        word_ends |= skip_word(&rest, wraps[wrap]);
    }
    return axes && word_ends ? axes : ALL_AXES;
}

static bool read_wrap(struct text *rest, struct gpu_sampler *sampler, unsigned *singled_out)
{
    // Backwards, so that "mirroronce" is tried before "mirror".
    for (int wrap = GPU_WRAPS - 1; wrap >= 0; wrap--) {
        if (!skip_word(rest, wraps[wrap])) {
            continue;
        }
        unsigned axes = read_axes(*rest);
        for (int axis = 0; axis < 3; axis++) {
            if ((axes == ALL_AXES ? ~*singled_out : axes) >> axis & 1) {
                sampler->wrap[axis] = (uint8_t)wrap;
            }
        }
        *singled_out |= axes == ALL_AXES ? 0 : axes;
        return true;
    }
    return false;
}

// Returns which of the two parts the name has.
static unsigned parse(struct text rest, struct gpu_sampler *sampler)
{
    unsigned found = 0;
    unsigned singled_out = 0;
    *sampler = (struct gpu_sampler){0};
    while (rest.size) {
        bool point = skip_word(&rest, "point");
        if (point || skip_word(&rest, "linear")) {
            sampler->point = point;
            found |= NAMES_FILTER;
        } else if (read_wrap(&rest, sampler, &singled_out)) {
            found |= NAMES_WRAP;
        } else {
            rest = (struct text){rest.data + 1, rest.size - 1};
        }
    }
    return found;
}

bool sampler_from_variable(struct text name, struct gpu_sampler *sampler)
{
    return parse(name, sampler) == (NAMES_FILTER | NAMES_WRAP);
}

struct gpu_sampler value_sampler(struct value value, struct error *error)
{
    struct text name = value_text_or(value, "linear_clamp", error);
    struct gpu_sampler sampler;
    if (parse(name, &sampler) != (NAMES_FILTER | NAMES_WRAP)) {
        error_set(error, STATUS_INVALID,
                  "'%.*s' is not a sampler: name point or linear, and clamp, repeat, mirror, "
                  "mirroronce or border",
                  TEXT_ARGUMENTS(name));
    }
    return sampler;
}

const char *sampler_name(struct gpu_sampler sampler, char name[SAMPLER_NAME_BYTES])
{
    const uint8_t *wrap = sampler.wrap;
    snprintf(name, SAMPLER_NAME_BYTES,
             wrap[0] == wrap[1] && wrap[1] == wrap[2] ? "%s_%s" : "%s_%su_%sv_%sw",
             sampler.point ? "point" : "linear", wraps[wrap[0]], wraps[wrap[1]], wraps[wrap[2]]);
    return name;
}
