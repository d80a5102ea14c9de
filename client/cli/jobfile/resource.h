// The buffers and textures of a job file: finding their types, and creating them.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status resources_parse(struct plan *plan);

// The resource of that name, or NULL.
struct resource *resources_find(const struct plan *plan, const char *name);

// Reads "Name", "Name.counter" or "Name.mip2", and marks the resource as used. It is NULL after an
// error.
struct reference resources_refer(struct plan *plan, const struct node *node);

// The part of `whole` that the reference names. `whole` is its resource's buffer, or one like it.
kiln_buffer *reference_within(struct reference reference, kiln_buffer *whole);

// Describes the resource as it was made, or the mip level of it that the reference names.
const kiln_buffer_desc *reference_describe(struct reference reference);

// Notes that a step binds the resource to a shader's variable. Refuses one that does not fit.
enum status resource_bind(struct resource *resource, const kiln_resource *variable,
                          const struct node *node, struct error *error);

// Has a resource with no type take another's. Returns whether it did.
bool resource_inherit(struct resource *target, const struct resource *source);

// Makes those that are used, once every step is linked.
enum status resources_create(struct plan *plan);

// Names those that have a "publish", unless the plan is only being checked.
enum status resources_publish(struct plan *plan);

// Makes a bare element of `components` scalars, or gives NULL with an error.
const kiln_resource *resource_plain_element(struct plan *plan, kiln_type type, uint32_t components);

// Reads a format's name. NULL if the node is, or with an error.
const kiln_format *resource_format(const struct node *node, struct error *error);

// Reads a texel as red, green, blue and alpha. A lone number stands for all four.
enum status resource_colour(const struct node *node, double colour[4], struct error *error);

// Adds a step that sets every texel.
void resource_clear(kiln_job *job, kiln_buffer *texture, const double colour[4]);
