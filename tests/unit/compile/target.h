// Writes the description of a made-up device, for the compiler's unit tests and fuzzers.
#pragma once

#include "proto/writer.h"
#include "server/compile/common/request.h"

// The device has these limits, no limit on images or samplers, and one optional feature.
static inline void write_target(struct writer *writer, const struct target *limits,
                                const char *feature)
{
    writer_map(writer, 11);
    writer_field_array(writer, "group_size", 3);
    for (size_t axis = 0; axis < 3; axis++) {
        writer_uint(writer, limits->group_size[axis]);
    }
    writer_field_uint(writer, "group_threads", limits->group_threads);
    writer_field_uint(writer, "group_memory", limits->group_memory);
    writer_field_uint(writer, "push_size", limits->push_size);
    writer_field_uint(writer, "uniform_size", limits->uniform_size);
    writer_field_uint(writer, "uniform_blocks", limits->uniform_blocks);
    writer_field_uint(writer, "storage_buffers", limits->storage_buffers);
    writer_field_uint(writer, "loop_limit", limits->loop_limit);
    writer_field_uint(writer, "loop_checks", limits->loop_checks);
    writer_field_uint(writer, "bundle_width", limits->bundle_width);
    writer_field_array(writer, "features", 1);
    writer_string(writer, feature);
}
