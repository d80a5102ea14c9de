// PLY files with their faces. As a format like the others, a PLY is only its vertices.
#pragma once

#include "client/cli/formats/format.h"
#include "client/cli/geometry/model.h"

// PLY's name for a type, or NULL if it has none.
const char *ply_type_name(enum scalar type);

// Gives the vertices, as (N, 3) if they are only x, y and z of one type and else as records. Unless
// `triangles` is NULL, it gets the faces, each cut into a fan. Free both in any case.
enum status ply_parse(const struct contents *file, struct ndarray *vertices,
                      struct ndarray *triangles, struct error *error);

// Reads a cloud or a mesh from a PLY, or points from any other file of an array. Errors name the
// file. Free the model in any case.
enum status ply_read_model(const char *path, struct model *model, struct error *error);

// Writes a binary PLY. `triangles` is uint32 (N, 3), or NULL for a cloud.
enum status ply_write(const struct ndarray *array, const struct ndarray *triangles, FILE *stream,
                      struct error *error);
