// The buffers and textures of a job file: what type each has, and its making.
#pragma once

#include "client/cli/job/plan.h"
#include "client/cli/texture.h"

struct resource {
    const struct node *node;     // whose key is its name
    const struct node *contents; // its `file`, `values`, `random`, `fill` or `named`, or NULL
    struct texture_choice choice;
    uint64_t count; // of a buffer's elements: as stated, and in truth once it is made

    // What the steps have to say of it.
    bool used;
    bool appended;                 // a read gives only what the counter counts
    bool consumed;                 // its counter starts at what it is given
    bool counts;                   // with no other type, it holds uint
    const kiln_resource *variable; // the shader's that gives it a type, or NULL

    const kiln_resource *element; // a buffer's type: the variable's, or one that the file states
    struct shape shape;           // of the file that gave it its type, if one did
    kiln_buffer *buffer;
};

// A resource, or its counter.
struct reference {
    struct resource *resource;
    bool counter;
};

enum status resources_parse(struct plan *plan);

// The resource of that name, or NULL.
struct resource *resources_find(const struct plan *plan, const char *name);

// Reads "Name" or "Name.counter", and marks the resource as used. It is NULL after an error.
struct reference resources_refer(struct plan *plan, const struct node *node);

// Notes that a step binds the resource to a shader's variable. Refuses one that does not fit.
enum status resource_bind(struct resource *resource, const kiln_resource *variable,
                          const struct node *node, struct error *error);

// Has a resource with no type take another's. Returns whether it did.
bool resource_inherit(struct resource *heir, const struct resource *source);

// Makes those that are used, once every step is linked.
enum status resources_make(struct plan *plan);

// Makes a bare element of `components` scalars, or gives NULL with an error.
const kiln_resource *resource_plain_element(struct plan *plan, kiln_type type, uint32_t components);

// Reads a format's name. NULL if the node is, or with an error.
const kiln_format *resource_format(const struct node *node, struct error *error);

// Reads a texel as red, green, blue and alpha. A lone number stands for all four.
enum status resource_colour(const struct node *node, double colour[4], struct error *error);

// Adds a step that sets every texel.
void resource_clear(kiln_job *job, kiln_buffer *texture, const double colour[4]);
