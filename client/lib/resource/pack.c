// The public calls that read a kernel's files without asking the daemon.
#include "client/lib/base/descriptor.h"
#include "client/lib/core/client.h"
#include "client/lib/shader/shader.h"
#include "client/lib/shader/source.h"

kiln_status kiln_kernel_files(kiln_client *client, const kiln_kernel_desc *desc,
                              kiln_name_fn *visit, void *user)
{
    struct error error = {0};
    kiln_kernel_desc copy = {0};
    bool has_files = !descriptor_copy(&copy, sizeof copy, desc, &error) && !copy.name &&
                     copy.language != KILN_PACKED;
    const struct language *language = has_files ? shader_language(&copy, &error) : NULL;
    if (language) {
        source_visit_files(&copy, language->is_text, visit, user, &error);
    }
    return client_report(client, &error);
}

kiln_status kiln_kernel_pack(kiln_client *client, const kiln_kernel_desc *desc,
                             kiln_data_fn *receive, void *user)
{
    struct error error = {0};
    struct writer writer = {0};
    kiln_kernel_desc copy = {0};
    if (!descriptor_copy(&copy, sizeof copy, desc, &error)) {
        writer_map(&writer, SHADER_SOURCE_FIELDS);
        shader_write_source(&writer, &copy, &error);
    }
    if (writer.failed) {
        error_no_memory(&error);
    }
    if (receive && !error.status) {
        receive(user, writer.bytes.items, writer.bytes.count);
    }
    writer_free(&writer);
    return client_report(client, &error);
}
