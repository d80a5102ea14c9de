// Reads one transform from a file.
#include "client/cli/calibration/transform.h"

#include "client/cli/calibration/document.h"
#include "client/cli/formats/format.h"

static enum status read_array(const char *path, struct pose *pose, struct error *error)
{
    struct ndarray matrix;
    if (format_read_file(path, &matrix, error)) {
        goto done;
    }
    const struct shape *shape = &matrix.shape;
    uint64_t count = shape_count(shape);
    if (element_is_record(&matrix.element) || matrix.kind == NDARRAY_RAW ||
        (count != 12 && count != 16) ||
        (shape->size[shape->axes - 1] != 4 && shape->size[shape->axes - 1] != count)) {
        char text[SHAPE_TEXT_BYTES];
        error_set(error, STATUS_INVALID, "%s has shape %s, not 3 or 4 rows of 4 numbers", path,
                  shape_text(shape, text));
        goto done;
    }
    for (size_t i = 0; i < count; i++) {
        pose->rows[i / 4][i % 4] =
            number_real(ndarray_type(&matrix), matrix.data + i * matrix.element.size);
    }
done:
    ndarray_free(&matrix);
    return error->status;
}

// A file may also be the bare matrix, which has no key.
static bool is_matrix(const struct entry *entry)
{
    return (entry->numbers.count == 12 || entry->numbers.count == 16) &&
           (!entry->key[0] ||
            document_name_is(entry->key, "transform transformation matrix pose t depthtocolor"));
}

// NULL unless the entry is a rotation, and has a translation beside it.
static const struct entry *translation_beside(const struct document *document,
                                              const struct entry *entry)
{
    if (entry->numbers.count != 9 || !document_name_is(entry->key, "rotation rotationmatrix r")) {
        return NULL;
    }
    const struct entry *found = document_find(document, entry->group, "translation t");
    return found && found->numbers.count == 3 ? found : NULL;
}

static bool is_realsense(const struct document *document)
{
    for (size_t i = 0; i < document->entries.count; i++) {
        if (document_name_is(document->entries.items[i].key, "ppx")) {
            return true;
        }
    }
    return false;
}

// A plain list of nine numbers goes by rows in most programs, and by columns in librealsense.
static enum status join(const struct document *document, const struct entry *rotation,
                        const struct entry *translation, struct pose *pose, struct error *error)
{
    if (!rotation->has_rows && !is_realsense(document)) {
        return error_set(error, STATUS_INVALID,
                         "its rotation is a plain list, which may go by rows or by columns; write "
                         "it as three rows, [[...], [...], [...]]");
    }
    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 3; column++) {
            pose->rows[row][column] =
                rotation->numbers.items[rotation->has_rows ? 3 * row + column : 3 * column + row];
        }
        pose->rows[row][3] = translation->numbers.items[row];
    }
    return STATUS_OK;
}

static enum status find(const struct document *document, struct pose *pose, struct error *error)
{
    size_t found = 0;
    for (size_t i = 0; i < document->entries.count && found < 2; i++) {
        const struct entry *entry = &document->entries.items[i];
        const struct entry *translation = translation_beside(document, entry);
        if (translation) {
            join(document, entry, translation, pose, error);
            found++;
        } else if (is_matrix(entry)) {
            *pose = pose_from_matrix(entry->numbers.items, entry->numbers.count);
            found++;
        }
    }
    if (found != 1) {
        error_set(error, STATUS_INVALID,
                  "it has %s: a rotation and a translation, or a 4x4 'transform'",
                  found ? "several transforms, and must have just one" : "no transform");
    }
    return error->status;
}

enum status transform_read(const char *path, struct pose *pose, struct error *error)
{
    *pose = pose_identity;
    if (!document_is_at(path)) {
        return read_array(path, pose, error);
    }
    struct document document;
    if (document_read(path, &document, error) == STATUS_OK) {
        find(&document, pose, error);
        error_within(error, "%s", path);
    }
    document_free(&document);
    return error->status;
}
