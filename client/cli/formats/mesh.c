// Writes binary PLY meshes from float32 (grids, rows, columns, 6): each vertex's position, then its
// normal. Triangles run anticlockwise as seen with columns going right and rows going down.
#include "client/cli/formats/format.h"

struct __attribute__((packed)) triangle {
    uint8_t count;
    uint32_t corners[3];
};

static void write_cells(uint32_t first, uint32_t rows, uint32_t columns, FILE *stream)
{
    for (uint32_t row = 0; row + 1 < rows; row++) {
        for (uint32_t column = 0; column + 1 < columns; column++) {
            uint32_t top = first + row * columns + column;
            uint32_t bottom = top + columns;
            const struct triangle cell[] = {{3, {top, bottom, top + 1}},
                                            {3, {top + 1, bottom, bottom + 1}}};
            fwrite(cell, sizeof cell, 1, stream);
        }
    }
}

static enum status write_mesh(const struct ndarray *array, FILE *stream, struct error *error)
{
    // NDARRAY_MOST_BYTES keeps every index within an int.
    uint32_t grids = (uint32_t)array->shape.size[0];
    uint32_t rows = (uint32_t)array->shape.size[1];
    uint32_t columns = (uint32_t)array->shape.size[2];
    fprintf(stream,
            "ply\nformat binary_little_endian 1.0\nelement vertex %u\n"
            "property float x\nproperty float y\nproperty float z\n"
            "property float nx\nproperty float ny\nproperty float nz\n"
            "element face %u\nproperty list uchar int vertex_indices\nend_header\n",
            grids * rows * columns, 2 * grids * (rows - 1) * (columns - 1));
    format_raw.write(array, stream, error);
    for (uint32_t grid = 0; grid < grids; grid++) {
        write_cells(grid * rows * columns, rows, columns, stream);
    }
    return error->status;
}

const struct format format_mesh = {.extension = ".ply", .write = write_mesh};
