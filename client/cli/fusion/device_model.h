// A model's attributes in the daemon's buffers.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/geometry/model.h"

// Set the client, and zero the rest. Its buffers are freed with the client at the latest.
struct device_model {
    kiln_client *client;
    uint64_t room;                             // in points
    kiln_buffer *attributes[MODEL_ATTRIBUTES]; // NULL for one that it lacks
};

// Records the failure of a call on the client, for threads that have an error of their own.
enum status device_check(kiln_client *client, kiln_status status, struct error *error);

// Makes a buffer of zeros, unless there has been a failure.
enum status device_allocate(kiln_client *client, uint64_t size, kiln_buffer **buffer,
                            struct error *error);

// Makes room for this many points, with the attributes whose bits are set. Old contents may go.
enum status device_model_reserve(struct device_model *model, uint64_t count, unsigned wanted,
                                 struct error *error);

// Binds the first `count` points of each attribute, by these names.
void device_model_bind(const struct device_model *model, uint64_t count, kiln_step *step,
                       const char *const names[MODEL_ATTRIBUTES]);

enum status device_model_upload(struct device_model *to, const struct model *from,
                                struct error *error);

// Replaces the points of `to`, which is empty or has the same attributes.
enum status device_model_download(const struct device_model *from, uint64_t count, struct model *to,
                                  struct error *error);

void device_model_free(struct device_model *model);
