// Samplers' names.
#include "server/resource/sampler.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "proto/array.h"

static const char *const wraps[] = {
    [GPU_CLAMP] = "clamp",   [GPU_REPEAT] = "repeat",
    [GPU_MIRROR] = "mirror", [GPU_MIRROR_ONCE] = "mirroronce",
    [GPU_BORDER] = "border",
};

static const char *const filters[] = {
    [GPU_LINEAR] = "linear", [GPU_POINT] = "point", [GPU_TRILINEAR] = "trilinear"};

static const char *const comparisons[] = {
    [COMPARE_LESS] = "less",
    [COMPARE_EQUAL] = "equal",
    [COMPARE_LESS | COMPARE_EQUAL] = "lessequal",
    [COMPARE_GREATER] = "greater",
    [COMPARE_LESS | COMPARE_GREATER] = "notequal",
    [COMPARE_GREATER | COMPARE_EQUAL] = "greaterequal",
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
    word_ends |= skip_word(&rest, "compare") || skip_word(&rest, "aniso");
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

static bool read_filter(struct text *rest, struct gpu_sampler *sampler)
{
    for (int filter = 0; filter < GPU_FILTERS; filter++) {
        if (skip_word(rest, filters[filter])) {
            sampler->filter = (uint8_t)filter;
            return true;
        }
    }
    return false;
}

// Reads the number after "aniso", and rounds it up to one that samplers have.
static uint8_t read_anisotropy(struct text rest)
{
    unsigned number = 0;
    for (size_t i = 0; i < rest.size && i < 3 && isdigit((unsigned char)rest.data[i]); i++) {
        number = number * 10 + (unsigned)(rest.data[i] - '0');
    }
    uint8_t power = 0;
    while (power < GPU_ANISOTROPIES - 1 && 1U << power < number) {
        power++;
    }
    return power;
}

// Reads the word after "compare". Unity has none, and its depth is reversed on Direct3D.
static uint8_t read_comparison(struct text rest)
{
    skip_word(&rest, "_");
    // Backwards, so that "lessequal" is tried before "less".
    for (size_t passes = COUNT_OF(comparisons) - 1; passes > 0; passes--) {
        if (skip_word(&rest, comparisons[passes])) {
            bool is_strict = passes == COMPARE_LESS || passes == COMPARE_GREATER;
            return (uint8_t)(passes |
                             (is_strict && skip_word(&rest, "_equal") ? COMPARE_EQUAL : 0));
        }
    }
    return COMPARE_GREATER | COMPARE_EQUAL;
}

// Returns which of the two required parts the name has.
static unsigned parse(struct text rest, struct sampler *sampler)
{
    unsigned found = 0;
    unsigned singled_out = 0;
    *sampler = (struct sampler){0};
    while (rest.size) {
        if (read_filter(&rest, &sampler->gpu)) {
            found |= NAMES_FILTER;
        } else if (read_wrap(&rest, &sampler->gpu, &singled_out)) {
            found |= NAMES_WRAP;
        } else if (skip_word(&rest, "aniso")) {
            sampler->gpu.log_anisotropy = read_anisotropy(rest);
        } else if (skip_word(&rest, "compare")) {
            sampler->passes = read_comparison(rest);
        } else {
            rest = (struct text){rest.data + 1, rest.size - 1};
        }
    }
    return found;
}

bool sampler_from_variable(struct text name, struct sampler *sampler)
{
    return parse(name, sampler) == (NAMES_FILTER | NAMES_WRAP);
}

struct sampler value_sampler(struct value value, struct error *error)
{
    struct text name = value_text_or(value, "linear_clamp", error);
    struct sampler sampler;
    if (parse(name, &sampler) != (NAMES_FILTER | NAMES_WRAP)) {
        error_set(
            error, STATUS_INVALID,
            "'%.*s' is not a sampler: name point, linear or trilinear, and clamp, repeat, mirror, "
            "mirroronce or border",
            TEXT_ARGUMENTS(name));
    }
    return sampler;
}

const char *sampler_name(struct sampler sampler, char name[SAMPLER_NAME_BYTES])
{
    const uint8_t *wrap = sampler.gpu.wrap;
    int length =
        snprintf(name, SAMPLER_NAME_BYTES,
                 wrap[0] == wrap[1] && wrap[1] == wrap[2] ? "%s_%s" : "%s_%su_%sv_%sw",
                 filters[sampler.gpu.filter], wraps[wrap[0]], wraps[wrap[1]], wraps[wrap[2]]);
    if (sampler.gpu.log_anisotropy) {
        length += snprintf(name + length, SAMPLER_NAME_BYTES - (size_t)length, "_aniso%d",
                           1 << sampler.gpu.log_anisotropy);
    }
    if (sampler.passes) {
        snprintf(name + length, SAMPLER_NAME_BYTES - (size_t)length, "_compare_%s",
                 comparisons[sampler.passes]);
    }
    return name;
}
