// What the compiler is asked: a client's kernel, and the device that it is for.
#pragma once

#include "proto/message.h"
#include "server/base/when.h"
#include "server/compile/common/string_list.h"
#include "server/spirv/arena.h"

enum language {
    LANGUAGE_GLSL,
    LANGUAGE_HLSL,
    LANGUAGE_SPIRV
};

enum {
    REQUEST_DEEPEST_INCLUDE = 64
};

struct source_file {
    const char *name;
    struct text text;
    msgpack_object_map includes; // from a string to a checked index into the request's files
};

struct request {
    enum language language;
    ARRAY(struct source_file) files; // the first is the shader
    struct text entry;               // empty if not given
    msgpack_object_map defines;      // from a string to a string
    msgpack_object_map constants;    // from a string to a value that is not checked yet
    unsigned checks;                 // a bit for each of the sanitizer's
};

struct target {
    uint32_t group_size[3];
    uint32_t group_threads;
    uint32_t group_memory;
    uint32_t push_size;
    uint32_t uniform_size;
    uint32_t uniform_blocks;
    uint32_t storage_buffers;
    uint32_t sampled_images, storage_images, samplers;
    uint32_t loop_limit; // 0 for none
    enum when loop_checks;
    uint32_t bundle_width; // as in bundle.h; 0 if no batched variant is wanted
    msgpack_object_array features;
};

// These two check a message and fill in a struct, which then points into that message.
enum status request_read(const msgpack_object *message, struct arena *arena,
                         struct request *request, struct error *error);
enum status target_read(const msgpack_object *message, struct target *target, struct error *error);

// A file's text without its byte-order mark.
enum status request_source_text(const struct source_file *file, struct text *source,
                                struct error *error);

// The file that the client sent for an #include of `includer`, or NULL.
const struct source_file *request_include(const struct request *request,
                                          const struct source_file *includer, const char *path);

// shaderc tells files apart by name, and parses names back out of its own messages. A client's
// names may repeat or hold anything, so shaderc knows each file as this prefix and an index.
#define REQUEST_LABEL "kiln-file-"

// The file whose label starts `*string`, which then moves past the label. NULL if there is none.
const struct source_file *request_take_label(const struct request *request, const char **string);

// Sets `chosen` to the index of the requested entry, or of the only name if none was requested.
enum status request_choose_kernel(const struct request *request, struct arena *arena,
                                  const string_list *names, size_t *chosen, struct error *error);

bool target_has(const struct target *target, const char *feature);

// The text of a msgpack string in a request or a target.
struct text request_text(const msgpack_object *string);
