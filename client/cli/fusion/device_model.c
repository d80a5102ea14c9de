// Moves a model's attributes into the daemon's buffers and back.
#include "client/cli/fusion/device_model.h"

enum status device_check(kiln_client *client, kiln_status status, struct error *error)
{
    if (status != KILN_OK) {
        error_set(error, (enum status)status, "%s", kiln_message(client));
    }
    return error->status;
}

enum status device_allocate(kiln_client *client, uint64_t size, kiln_buffer **buffer,
                            struct error *error)
{
    *buffer = NULL;
    if (error->status) {
        return error->status;
    }
    const kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size);
    return device_check(client, kiln_buffer_create(client, &desc, buffer), error);
}

enum status device_model_reserve(struct device_model *model, uint64_t count, unsigned wanted,
                                 struct error *error)
{
    if (count > model->room) {
        device_model_free(model);
        model->room = count;
    }
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (wanted & 1U << i && !model->attributes[i]) {
            device_allocate(model->client, model->room * model_attribute_bytes[i],
                            &model->attributes[i], error);
        }
    }
    return error->status;
}

void device_model_bind(const struct device_model *model, uint64_t count, kiln_step *step,
                       const char *const names[MODEL_ATTRIBUTES])
{
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        if (model->attributes[i]) {
            kiln_step_bind_range(step, names[i], model->attributes[i], 0,
                                 count * model_attribute_bytes[i]);
        }
    }
}

enum status device_model_upload(struct device_model *to, const struct model *from,
                                struct error *error)
{
    device_model_reserve(to, from->count, model_attribute_bits(from), error);
    for (int i = 0; i < MODEL_ATTRIBUTES && !error->status; i++) {
        if (from->attributes[i]) {
            size_t size = from->count * model_attribute_bytes[i];
            device_check(to->client,
                         kiln_buffer_write(to->attributes[i], 0, size, from->attributes[i]), error);
        }
    }
    return error->status;
}

enum status device_model_download(const struct device_model *from, uint64_t count, struct model *to,
                                  struct error *error)
{
    unsigned bits = 0;
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        bits |= (unsigned)(from->attributes[i] != NULL) << i;
    }
    model_reserve(to, count, bits, error);
    to->count = count;
    for (int i = 0; i < MODEL_ATTRIBUTES && !error->status; i++) {
        if (from->attributes[i]) {
            size_t size = count * model_attribute_bytes[i];
            device_check(from->client,
                         kiln_buffer_read(from->attributes[i], 0, size, to->attributes[i]), error);
        }
    }
    return error->status;
}

void device_model_free(struct device_model *model)
{
    for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
        kiln_buffer_destroy(model->attributes[i]);
    }
    *model = (struct device_model){model->client};
}
