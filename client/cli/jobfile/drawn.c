// A file's cloud or mesh that a draw step shows.
#include "client/cli/jobfile/drawn.h"

#include <string.h>

#include "client/cli/formats/format.h"
#include "client/cli/geometry/model.h"
#include "client/cli/resources/transfer.h"

// Describes an attribute as rows, which borrow the model's memory.
static struct ndarray rows_of(const struct model *model, enum model_attribute attribute,
                              struct error *error)
{
    bool is_color = attribute == MODEL_COLORS;
    struct ndarray rows;
    ndarray_init(&rows, is_color ? SCALAR_UINT8 : SCALAR_FLOAT32,
                 (struct shape){2, {model->count, is_color ? 4 : 3}}, error);
    rows.data = model->attributes[attribute];
    return rows;
}

static void upload(struct plan *plan, const struct model *model, enum model_attribute attribute,
                   kiln_buffer **buffer)
{
    if (model->attributes[attribute] && !plan->error->status) {
        struct ndarray rows = rows_of(model, attribute, plan->error);
        transfer_upload(plan->call, &rows, buffer);
        ndarray_free(&rows);
    }
}

// Replaces the vertices with their points alone.
static void split(struct plan *plan, struct resource *resource, struct ndarray *vertices)
{
    struct error *error = plan->error;
    struct model model = {0};
    struct ndarray points = {0};
    if (!model_from_array(vertices, &model, error) &&
        !ndarray_init(&points, SCALAR_FLOAT32, (struct shape){2, {model.count, 3}}, error) &&
        !ndarray_allocate(&points, error) && model.count > 0) {
        memcpy(points.data, model.attributes[MODEL_POINTS], ndarray_bytes(&points));
        upload(plan, &model, MODEL_COLORS, &resource->point_colors);
        upload(plan, &model, MODEL_NORMALS, &resource->normals);
    }
    model_free(&model);
    ndarray_free(vertices);
    *vertices = points;
}

enum status drawn_read(struct plan *plan, struct resource *resource, const char *path,
                       struct ndarray *array)
{
    struct ndarray triangles = {0};
    if (!format_read_as(path, &(struct read_options){.triangles = &triangles}, array,
                        plan->error)) {
        bool is_mesh = triangles.shape.axes > 0 && shape_count(&triangles.shape) > 0;
        if (is_mesh || element_is_record(&array->element)) {
            split(plan, resource, array);
        }
        if (is_mesh && !plan->error->status) {
            transfer_upload(plan->call, &triangles, &resource->triangles);
        }
    }
    ndarray_free(&triangles);
    return plan->error->status;
}

static bool binds(const struct step *step, const char *name)
{
    return node_member(node_member(step->node, "bind"), name) != NULL;
}

void drawn_bind(const struct resource *resource, const struct step *step, kiln_step *added)
{
    if (resource->point_colors && !binds(step, "point_colors") && !binds(step, "colors")) {
        kiln_step_bind(added, "point_colors", resource->point_colors);
    }
    if (resource->normals && !binds(step, "normals")) {
        kiln_step_bind(added, "normals", resource->normals);
    }
    if (resource->triangles && !binds(step, "triangles")) {
        kiln_step_bind(added, "triangles", resource->triangles);
    }
}
