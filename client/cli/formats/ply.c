// PLY clouds and meshes. What is written is binary: rows of three floats, or records that begin
// with x, y and z.
#include "client/cli/formats/ply.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    FACES_AT_ONCE = 1024
};

static bool is_word(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    return length > 0 && !name[length];
}

// Whether the record's bytes are a PLY vertex as they stand.
static bool is_vertex(const struct element *element)
{
    static const char *const axes[] = {"x", "y", "z"};
    size_t offset = 0;
    for (size_t i = 0; i < element->members.count; i++) {
        const struct member *member = &element->members.items[i];
        if (!ply_type_name(member->type) || member->shape.axes || member->offset != offset ||
            !is_word(member->name) || (i < COUNT_OF(axes) && strcmp(member->name, axes[i]) != 0)) {
            return false;
        }
        offset += scalar_size(member->type);
    }
    return element->members.count >= COUNT_OF(axes) && offset == element->size;
}

static bool is_positions(const struct ndarray *array)
{
    const struct shape *shape = &array->shape;
    enum scalar type = ndarray_type(array);
    return (type == SCALAR_FLOAT32 || type == SCALAR_FLOAT64) && shape->axes > 0 &&
           shape->size[shape->axes - 1] == 3;
}

static void write_faces(const struct ndarray *triangles, FILE *stream)
{
    uint8_t faces[FACES_AT_ONCE][1 + MODEL_TRIANGLE_BYTES];
    uint64_t count = triangles->shape.size[0];
    for (uint64_t i = 0; i < count; i++) {
        uint8_t *face = faces[i % FACES_AT_ONCE];
        face[0] = 3;
        memcpy(face + 1, triangles->data + i * MODEL_TRIANGLE_BYTES, MODEL_TRIANGLE_BYTES);
        if ((i + 1) % FACES_AT_ONCE == 0 || i + 1 == count) {
            fwrite(faces, sizeof *faces, i % FACES_AT_ONCE + 1, stream);
        }
    }
}

enum status ply_write(const struct ndarray *array, const struct ndarray *triangles, FILE *stream,
                      struct error *error)
{
    const struct element *element = &array->element;
    bool records = element_is_record(element);
    if (records ? !is_vertex(element) : !is_positions(array)) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "PLY takes rows of three floats, not shape %s of %s; write .npy instead",
                         shape_text(&array->shape, text), element->descr);
    }
    fprintf(stream, "ply\nformat binary_little_endian 1.0\nelement vertex %" PRIu64 "\n",
            shape_count(&array->shape) / (records ? 1 : 3));
    if (records) {
        for (size_t i = 0; i < element->members.count; i++) {
            const struct member *member = &element->members.items[i];
            fprintf(stream, "property %s %s\n", ply_type_name(member->type), member->name);
        }
    } else {
        for (const char *axis = "xyz"; *axis; axis++) {
            fprintf(stream, "property %s %c\n", ply_type_name(ndarray_type(array)), *axis);
        }
    }
    if (triangles) {
        fprintf(stream, "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n",
                triangles->shape.size[0]);
    }
    fputs("end_header\n", stream);
    format_raw.write(array, stream, error);
    if (triangles) {
        write_faces(triangles, stream);
    }
    return error->status;
}

static enum status write_cloud(const struct ndarray *array, FILE *stream, struct error *error)
{
    return ply_write(array, NULL, stream, error);
}

static bool is_ply(const struct contents *file)
{
    char start[sizeof "ply\r\nformat "] = "";
    format_copy_bytes(file, 0, start, sizeof start - 1);
    // The second line tells it from a column of text under the heading "ply".
    char letter = '\0';
    sscanf(start, "ply%*[\r\n]%c", &letter);
    return isalpha((unsigned char)letter);
}

static enum status read_ply(struct contents *file, struct ndarray *array, struct error *error)
{
    if (file->options.wants_depth) {
        return error_set(error, STATUS_INVALID, "it is a PLY cloud or mesh, not a depth map");
    }
    return ply_parse(file, array, file->options.triangles, error);
}

enum status ply_read_model(const char *path, struct model *model, struct error *error)
{
    *model = (struct model){0};
    struct ndarray vertices;
    struct ndarray triangles = {0};
    if (!format_read_as(path, &(struct read_options){.triangles = &triangles}, &vertices, error)) {
        model_from_array(&vertices, model, error);
        error_within(error, "%s", path);
    }
    model->triangles = triangles;
    ndarray_free(&vertices);
    return error->status;
}

const struct format format_ply = {
    .extension = ".ply", .matches = is_ply, .read = read_ply, .write = write_cloud};
