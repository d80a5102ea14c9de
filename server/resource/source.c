// What a kernel is compiled from.
#include "server/resource/source.h"

#include <sodium.h>

#include "proto/protocol.h"

static const char *const names[SOURCE_FIELDS] = {"language", "files",     "entry",
                                                 "defines",  "constants", "sanitize"};

enum status source_read(struct source *source, const msgpack_object *message, struct error *error)
{
    *source = (struct source){0};
    for (int i = 0; i < SOURCE_FIELDS; i++) {
        source->fields[i] = message_field(message, names[i]).object;
    }
    value_text(message_field(message, "language"), error);
    if (value_array(message_field(message, "files"), LIMIT_KERNEL_FILES, error).size == 0) {
        error_set(error, STATUS_INVALID, "'files' is missing or empty");
    }
    return error->status;
}

static bool is_empty(const msgpack_object *field)
{
    return !field || (field->type == MSGPACK_OBJECT_MAP && field->via.map.size == 0);
}

enum status source_complete(struct source *source, const msgpack_object *message, struct text name,
                            struct error *error)
{
    source->fields[SOURCE_SANITIZE] = message_field(message, names[SOURCE_SANITIZE]).object;
    for (int i = 0; i < SOURCE_SANITIZE; i++) {
        const msgpack_object *given = message_field(message, names[i]).object;
        const msgpack_object *stored = source->fields[i];
        if (is_empty(given) || (stored && msgpack_object_equal(*stored, *given))) {
            continue;
        }
        if (!is_empty(stored) || (i != SOURCE_ENTRY && i != SOURCE_CONSTANTS)) {
            error_set(error, STATUS_INVALID, "kernel '%.*s' got its '%s' when it was named",
                      TEXT_ARGUMENTS(name), names[i]);
        }
        source->fields[i] = given;
    }
    source->is_named = true;
    return error->status;
}

void source_write(const struct source *source, struct writer *writer)
{
    writer_map(writer, SOURCE_FIELDS);
    for (int i = 0; i < SOURCE_FIELDS; i++) {
        writer_string(writer, names[i]);
        writer_object(writer, source->fields[i] ? source->fields[i] : &(msgpack_object){0});
    }
}

struct text source_file_name(const struct source *source)
{
    const msgpack_object *first = message_item(source->fields[SOURCE_FILES], 0, "file").object;
    return value_text_or(message_field(first, "name"), "the shader", &(struct error){0});
}

static int hash_bytes(void *state, const char *data, size_t size)
{
    return crypto_generichash_update(state, (const uint8_t *)data, size);
}

static void hash_object(crypto_generichash_state *state, const msgpack_object *object)
{
    msgpack_pack_object(&(msgpack_packer){state, hash_bytes},
                        is_empty(object) ? (msgpack_object){0} : *object);
}

struct task_key source_key(const struct source *source, uint8_t request_type)
{
    struct task_key key = {"kernel"};
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key.words);
    crypto_generichash_update(&state, &request_type, 1);
    for (int i = 0; i < SOURCE_FIELDS; i++) {
        hash_object(&state, source->fields[i]);
    }
    crypto_generichash_final(&state, (uint8_t *)key.words, sizeof key.words);
    return key;
}

uint64_t source_fingerprint(const struct source *source)
{
    uint64_t hash[2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    const msgpack_object_array files = source->fields[SOURCE_FILES]->via.array;
    for (size_t i = 0; i < files.size; i++) {
        hash_object(&state, message_field(&files.ptr[i], "text").object);
    }
    for (int i = SOURCE_ENTRY; i < SOURCE_FIELDS; i++) {
        hash_object(&state, source->fields[i]);
    }
    crypto_generichash_final(&state, (uint8_t *)hash, sizeof hash);
    return hash[0];
}
