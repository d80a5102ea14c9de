// Arrays under names.
#include "client/cli/resources/named_array.h"

#include "client/cli/resources/named.h"
#include "client/cli/resources/transfer.h"

struct search {
    const char *owner;
    const char *name;
    bool is_durable;
};

static void find_durable(void *user, const kiln_named *named)
{
    struct search *search = user;
    if (strcmp(named->name, search->name) == 0 && strcmp(named->owner, search->owner) == 0) {
        search->is_durable = named->lifetime == KILN_DURABLE;
    }
}

enum status named_array_publish(struct invocation *call, kiln_buffer *buffer, const char *name,
                                bool is_durable)
{
    const kiln_info *info;
    if (command_check(call, kiln_get_info(call->client, &info))) {
        return call->error.status;
    }
    struct search old = {info->owner, name};
    if ((!is_durable && command_check(call, kiln_named_list(call->client, KILN_NAMED_BUFFER,
                                                            find_durable, &old))) ||
        command_check(call, kiln_buffer_publish(buffer, name,
                                                is_durable || old.is_durable ? KILN_DURABLE
                                                                             : KILN_RESIDENT))) {
        return call->error.status;
    }
    if (old.is_durable) {
        diagnostic_print("'%s' was durable, and stays so; to end that, remove it first", name);
    }
    return STATUS_OK;
}

enum status named_array_deliver(struct invocation *call, kiln_buffer *buffer, struct output *output)
{
    if (output->kind != OUTPUT_NAMED) {
        return transfer_download(call, buffer, false, &output->array);
    }
    output->buffer = buffer;
    return call->error.status;
}

// A file may be read or written on a worker's thread, or in a callback, where the command's own
// connection cannot be used. So each transfer has one for itself.
static struct invocation begin_transfer(const struct invocation *call)
{
    struct invocation transfer = {.daemon = call->daemon};
    command_connect(&transfer);
    return transfer;
}

static enum status end_transfer(struct invocation *call, struct invocation *transfer,
                                struct error *error)
{
    kiln_close(transfer->client);
    if (transfer->failure) {
        call->failure = transfer->failure;
    }
    if (transfer->error.status) {
        error_set(error, transfer->error.status, "%s", transfer->error.message);
    }
    return error->status;
}

static enum status read_array(void *call, const char *name, struct ndarray *array,
                              struct error *error)
{
    struct invocation transfer = begin_transfer(call);
    kiln_buffer *buffer;
    if (!transfer.error.status && !named_open(&transfer, name, &buffer)) {
        transfer_download(&transfer, buffer, false, array);
    }
    return end_transfer(call, &transfer, error);
}

static enum status write_array(void *context, const char *name, const struct ndarray *array,
                               kiln_buffer *buffer, struct error *error)
{
    struct invocation *call = context;
    struct invocation transfer =
        buffer ? (struct invocation){.client = call->client} : begin_transfer(call);
    kiln_buffer *named = buffer;
    if (!transfer.error.status && (buffer || !transfer_upload(&transfer, array, &named))) {
        named_array_publish(&transfer, named, name, false);
    }
    transfer.client = buffer ? NULL : transfer.client; // a borrowed one stays open
    return end_transfer(call, &transfer, error);
}

void named_array_enable(struct invocation *call)
{
    named_file_set_access((struct named_file_access){read_array, write_array, call});
}
