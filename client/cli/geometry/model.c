// Converts between a model's separate arrays and the records that files hold.
#include "client/cli/geometry/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    COMPONENTS = 3
};

const size_t model_attribute_bytes[MODEL_ATTRIBUTES] = {
    [MODEL_POINTS] = 12, [MODEL_NORMALS] = 12, [MODEL_COLORS] = 4};

// Kiln writes the first names of each attribute, and reads the others too.
static const struct {
    enum model_attribute attribute;
    char *names[COMPONENTS];
} spellings[] = {
    {MODEL_POINTS, {"x", "y", "z"}},
    {MODEL_NORMALS, {"nx", "ny", "nz"}},
    {MODEL_COLORS, {"red", "green", "blue"}},
    {MODEL_NORMALS, {"normal_x", "normal_y", "normal_z"}},
    {MODEL_COLORS, {"r", "g", "b"}},
    {MODEL_COLORS, {"diffuse_red", "diffuse_green", "diffuse_blue"}},
};

enum status model_reserve(struct model *model, uint64_t count, unsigned wanted, struct error *error)
{
    if (count > NDARRAY_MOST_BYTES / model_attribute_bytes[MODEL_POINTS]) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "%" PRIu64 " points are past the limit of %" PRIu64 " GiB", count,
                         NDARRAY_MOST_BYTES >> 30);
    }
    if (count < model->capacity) {
        return STATUS_OK;
    }
    uint64_t capacity = count + model->capacity / 2 + 1;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (wanted & 1U << i) {
            uint8_t *grown = realloc(model->attributes[i], capacity * model_attribute_bytes[i]);
            if (!grown) {
                return error_no_memory(error);
            }
            model->attributes[i] = grown;
            model->capacity += !model->capacity; // so that it is freed if the next one fails
        }
    }
    model->capacity = capacity;
    return STATUS_OK;
}

unsigned model_attribute_bits(const struct model *model)
{
    unsigned bits = 0;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        bits |= (unsigned)(model->attributes[i] != NULL) << i;
    }
    return bits;
}

enum status model_append(struct model *model, const struct model *part, struct error *error)
{
    if (model_reserve(model, model->count + part->count, model_attribute_bits(part), error)) {
        return error->status;
    }
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        size_t size = model_attribute_bytes[i];
        if (part->attributes[i]) {
            memcpy(model->attributes[i] + model->count * size, part->attributes[i],
                   part->count * size);
        }
    }
    model->count += part->count;
    return STATUS_OK;
}

// Where an array has one attribute's components, within each of its points.
struct source {
    bool found;
    struct member members[COMPONENTS];
};

static struct source find_source(const struct element *element, char *const names[COMPONENTS])
{
    struct source source = {.found = true};
    for (int axis = 0; axis < COMPONENTS; axis++) {
        for (size_t i = 0; i < element->members.count; i++) {
            const struct member *member = &element->members.items[i];
            if (member->shape.axes == 0 && strcmp(member->name, names[axis]) == 0) {
                source.members[axis] = *member;
            }
        }
        source.found &= source.members[axis].name != NULL;
    }
    return source;
}

// Returns the bytes of one point.
static size_t find_sources(const struct ndarray *array, struct source sources[MODEL_ATTRIBUTES])
{
    const struct element *element = &array->element;
    if (element_is_record(element)) {
        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            if (!sources[spellings[i].attribute].found) {
                sources[spellings[i].attribute] = find_source(element, spellings[i].names);
            }
        }
        return element->size;
    }
    const struct shape *shape = &array->shape;
    sources[MODEL_POINTS].found = shape->axes > 0 && shape->size[shape->axes - 1] == COMPONENTS;
    for (size_t axis = 0; axis < COMPONENTS; axis++) {
        sources[MODEL_POINTS].members[axis] =
            (struct member){.type = ndarray_type(array), .offset = axis * element->size};
    }
    return COMPONENTS * element->size;
}

// Floats run from 0 to 1, unless one of them is larger, and then to 255 as bytes do.
static double brightest_of(const struct source *source, const uint8_t *data, size_t stride,
                           uint64_t count)
{
    enum scalar type = source->members[0].type;
    if (number_kind(type) != 'f') {
        return type == SCALAR_UINT16 ? UINT16_MAX : UINT8_MAX;
    }
    for (uint64_t i = 0; i < count * COMPONENTS; i++) {
        const struct member *member = &source->members[i % COMPONENTS];
        if (number_real(member->type, data + i / COMPONENTS * stride + member->offset) >= 2) {
            return UINT8_MAX;
        }
    }
    return 1;
}

static void gather(const struct source *source, const uint8_t *data, size_t stride,
                   enum model_attribute attribute, struct model *model)
{
    bool is_color = attribute == MODEL_COLORS;
    double gain = is_color ? UINT8_MAX / brightest_of(source, data, stride, model->count) : 1;
    uint8_t *next = model->attributes[attribute];
    for (uint64_t i = 0; i < model->count; i++, data += stride) {
        for (const struct member *member = source->members; member < source->members + COMPONENTS;
             member++) {
            double value = number_real(member->type, data + member->offset);
            if (is_color) {
                *next++ = (uint8_t)lround(fmin(fmax(value * gain, 0), UINT8_MAX));
            } else {
                next = mempcpy(next, &(float){(float)value}, sizeof(float));
            }
        }
        if (is_color) {
            *next++ = UINT8_MAX;
        }
    }
}

enum status model_from_array(const struct ndarray *array, struct model *model, struct error *error)
{
    *model = (struct model){0};
    struct source sources[MODEL_ATTRIBUTES] = {0};
    size_t stride = find_sources(array, sources);
    if (!sources[MODEL_POINTS].found) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "points are rows of three numbers, or records with x, y and z, not shape "
                         "%s of %s",
                         shape_text(&array->shape, text), array->element.descr);
    }
    unsigned wanted = 0;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        wanted |= (unsigned)sources[i].found << i;
    }
    uint64_t count = ndarray_bytes(array) / stride;
    if (model_reserve(model, count, wanted, error)) {
        return error->status;
    }
    model->count = count;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (model->attributes[i]) {
            gather(&sources[i], array->data, stride, i, model);
        }
    }
    return STATUS_OK;
}

enum status model_to_array(const struct model *model, struct ndarray *array, struct error *error)
{
    if (!model->attributes[MODEL_NORMALS] && !model->attributes[MODEL_COLORS]) {
        ndarray_init(array, SCALAR_FLOAT32, (struct shape){2, {model->count, COMPONENTS}}, error);
        array->data = model->attributes[MODEL_POINTS];
        return error->status;
    }
    *array = (struct ndarray){.shape = {1, {model->count}}};
    struct element *element = &array->element;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        enum scalar type = i == MODEL_COLORS ? SCALAR_UINT8 : SCALAR_FLOAT32;
        for (int axis = 0; model->attributes[i] && axis < COMPONENTS; axis++) {
            const struct member member = {spellings[i].names[axis], type, .offset = element->size};
            element_add(element, member, error);
            element->size += scalar_size(type);
        }
    }
    if (error->status || element_describe(element, error) || ndarray_allocate(array, error)) {
        return error->status;
    }
    const size_t vector = COMPONENTS * sizeof(float);
    const uint8_t *normals = model->attributes[MODEL_NORMALS];
    const uint8_t *colors = model->attributes[MODEL_COLORS];
    uint8_t *next = array->data;
    for (uint64_t i = 0; i < model->count; i++) {
        next = mempcpy(next, model->attributes[MODEL_POINTS] + i * vector, vector);
        next = normals ? mempcpy(next, normals + i * vector, vector) : next;
        next = colors ? mempcpy(next, colors + i * sizeof(uint32_t), COMPONENTS) : next;
    }
    return STATUS_OK;
}

void model_free(struct model *model)
{
    for (int i = 0; model->capacity && i < MODEL_ATTRIBUTES; i++) {
        free(model->attributes[i]);
    }
    ndarray_free(&model->triangles);
    *model = (struct model){0};
}
