// Chooses the format for an array's numbers, and converts them into its texels.
//
// To a shader that sees floats, uint8 and uint16 are fractions of their top value, as in a picture.
// Every other number stands for itself.
#include "client/cli/array/texels.h"

#include <inttypes.h>
#include <math.h>

enum {
    ALPHA = 3,
    // Where a component comes from, if not from a channel.
    FROM_ZERO = -1,
    FROM_ONE = -2,
};

const kiln_format *texels_find_format(kiln_type type, uint32_t components, kiln_type shader_type)
{
    const kiln_format *format;
    for (size_t i = 0; (format = kiln_format_at(i)); i++) {
        if (format->type == type && format->components == components &&
            format->shader_type == shader_type) {
            break;
        }
    }
    return format;
}

// NumPy's bool is read as a uint8, but true is 1.
static bool holds_fractions(const struct ndarray *array)
{
    enum scalar type = ndarray_type(array);
    return (type == SCALAR_UINT8 || type == SCALAR_UINT16) && !strchr(array->element.descr, 'b');
}

static bool is_grey(const struct ndarray *array, uint32_t channels)
{
    return channels == 1 ||
           (channels == 2 && array->kind == NDARRAY_PICTURE && !array->is_red_green);
}

const kiln_format *texels_choose_format(const struct ndarray *array, uint32_t channels,
                                        const kiln_field *element)
{
    enum scalar type = ndarray_type(array);
    kiln_type shader_type = KILN_FLOAT32;
    if (element) {
        shader_type = element->type;
    } else if (number_kind(type) != 'f' && type != SCALAR_UINT8 && type != SCALAR_UINT16) {
        shader_type = number_kind(type) == 'u' ? KILN_UINT32 : KILN_INT32;
    }
    uint32_t components = element && element->columns > channels ? element->columns : channels;
    // Few devices have textures of three components, and only four have a place for alpha.
    if (components == 3 || (channels == 2 && is_grey(array, channels))) {
        components = TEXELS_MOST_CHANNELS;
    }
    bool is_kept =
        shader_type == KILN_FLOAT32 && (holds_fractions(array) || type == SCALAR_FLOAT16);
    return texels_find_format(is_kept ? (kiln_type)type : shader_type, components, shader_type);
}

static double top_value(enum scalar type)
{
    return ldexp(1, 8 * (int)scalar_size(type) - (number_kind(type) == 'i')) - 1;
}

static enum status store_real(double value, const kiln_format *format, void *target,
                              struct error *error)
{
    enum scalar type = (enum scalar)format->type;
    if (format->shader_type == KILN_FLOAT32 && number_kind(type) != 'f') {
        int least = number_kind(type) == 'i' ? -1 : 0;
        if (!(value >= least && value <= 1)) {
            return error_set(error, STATUS_INVALID, "%g is outside the %d to 1 that %s holds",
                             value, least, format->name);
        }
        value = round(value * top_value(type));
    }
    return number_convert(SCALAR_FLOAT64, &value, type, target, error);
}

static enum status store(const struct ndarray *array, const uint8_t *source,
                         const kiln_format *format, void *target, struct error *error)
{
    enum scalar from = ndarray_type(array);
    enum scalar to = (enum scalar)format->type;
    if (format->shader_type == KILN_FLOAT32) {
        bool is_fraction = holds_fractions(array);
        if (from == to ? from == SCALAR_UINT8 && !is_fraction
                       : is_fraction || number_kind(to) != 'f') {
            return store_real(number_real(from, source) / (is_fraction ? top_value(from) : 1),
                              format, target, error);
        }
    }
    return number_convert(from, source, to, target, error);
}

static int source_of(const struct ndarray *array, uint32_t channels, uint32_t component)
{
    if (is_grey(array, channels)) {
        if (component < ALPHA) {
            return 0;
        }
        return channels == 2 ? 1 : FROM_ONE;
    }
    if (component < channels) {
        return (int)component;
    }
    return component == ALPHA ? FROM_ONE : FROM_ZERO;
}

static enum status check_fit(const struct ndarray *array, uint32_t channels,
                             const kiln_format *format, struct error *error)
{
    bool is_packed = format->type == KILN_UINT32 && format->shader_type == KILN_FLOAT32;
    if (is_packed && (channels != 1 || ndarray_type(array) != SCALAR_UINT32)) {
        return error_set(error, STATUS_INVALID, "%s takes one uint32 of packed bits for each texel",
                         format->name);
    }
    // Pictures are often saved with more channels than they need.
    if (channels > format->components && array->kind != NDARRAY_PICTURE) {
        return error_set(error, STATUS_INVALID,
                         "texels of %" PRIu32 " numbers do not fit %s, which has %" PRIu32,
                         channels, format->name, format->components);
    }
    return STATUS_OK;
}

enum status texels_pack(const struct ndarray *array, uint32_t channels, const kiln_format *format,
                        struct ndarray *texels, struct error *error)
{
    uint64_t count = shape_count(&array->shape) / channels;
    struct shape shape = {2, {count, format->components}};
    if (ndarray_init(texels, (enum scalar)format->type, shape, error) ||
        check_fit(array, channels, format, error)) {
        return error->status;
    }
    bool is_direct = channels == format->components && (channels == 1 || !is_grey(array, channels));
    if (is_direct && strcmp(array->element.descr, texels->element.descr) == 0) {
        texels->data = array->data;
        return STATUS_OK;
    }
    if (ndarray_allocate(texels, error)) {
        return error->status;
    }
    uint8_t *target = texels->data;
    for (uint64_t texel = 0; texel < count; texel++) {
        const uint8_t *source = array->data + texel * channels * array->element.size;
        for (uint32_t i = 0; i < format->components; i++, target += texels->element.size) {
            int from = source_of(array, channels, i);
            if (from >= 0) {
                store(array, source + (size_t)from * array->element.size, format, target, error);
            } else {
                store_real(from == FROM_ONE, format, target, error);
            }
        }
        if (error->status) {
            return error_within(error, "texel %" PRIu64, texel);
        }
    }
    return STATUS_OK;
}

uint32_t texels_channels(const kiln_format *format)
{
    if (format->type != KILN_UINT32 || format->shader_type != KILN_FLOAT32) {
        return format->components;
    }
    return strchr(format->name, 'a') ? 4 : 3;
}

// The floats of r11g11b10f are halves without a sign, and with fewer bits of fraction.
static void unpack_bits(const kiln_format *format, uint32_t bits, float *channels)
{
    if (texels_channels(format) == 3) {
        const uint16_t halves[] = {(bits & 0x7ff) << 4, (bits >> 11 & 0x7ff) << 4, bits >> 22 << 5};
        for (size_t i = 0; i < COUNT_OF(halves); i++) {
            channels[i] = (float)number_real(SCALAR_FLOAT16, &halves[i]);
        }
        return;
    }
    for (int i = 0; i < ALPHA; i++) {
        channels[i] = (float)(bits >> 10 * i & 1023) / 1023;
    }
    channels[ALPHA] = (float)(bits >> 30) / 3;
}

void texels_unpack(const kiln_format *format, const uint8_t *texel,
                   float channels[TEXELS_MOST_CHANNELS])
{
    enum scalar type = (enum scalar)format->type;
    if (type == SCALAR_UINT32) {
        unpack_bits(format, (uint32_t)number_real(type, texel), channels);
        return;
    }
    for (uint32_t i = 0; i < format->components; i++) {
        double value = number_real(type, texel + i * scalar_size(type));
        if (number_kind(type) != 'f') {
            value = fmax(value / top_value(type), -1);
        }
        if (i < ALPHA && strstr(format->name, "srgb")) {
            value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
        }
        channels[i] = (float)value;
    }
}
