// Durable objects on disk.
#include "server/named/object_store.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/name.h"

// More spares jobs the writing of labels, and makes versions jump further in a restart.
enum {
    RESERVED_VERSIONS = 1000
};

static const char label_suffix[] = "label";
static const char data_suffix[] = "data";

static void name_file(const struct place *place, const char *suffix, char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, "%s@%s@%s.%s", object_kind_name(place->kind), place->owner->name,
             place->name, suffix);
}

// False for a file that is not ours, or of a kind that a later release added.
static bool read_file_name(struct catalog *catalog, const char *file, struct place *place)
{
    const char *owner_at = strchr(file, '@');
    const char *name_at = strrchr(file, '@');
    const char *dot = strrchr(file, '.');
    if (owner_at == name_at || !dot || dot < name_at ||
        (strcmp(dot + 1, label_suffix) != 0 && strcmp(dot + 1, data_suffix) != 0)) {
        return false;
    }
    struct error error = {0};
    char owner[OWNER_BYTES];
    place->kind = name_read_kind((struct text){file, owner_at - file}, &error);
    name_read_owner((struct text){owner_at + 1, name_at - owner_at - 1}, owner, &error);
    name_read((struct text){name_at + 1, dot - name_at - 1}, LIMIT_NAME_BYTES, place->name, &error);
    place->owner = error.status ? NULL : catalog_owner(catalog, owner);
    return place->owner;
}

static void write_label(const struct named *named, const struct grants *grants,
                        struct writer *writer)
{
    writer_map(writer, 5);
    writer_field_uint(writer, "size", named->size);
    writer_field_uint(writer, "version", named->stored_version);
    // Beyond the present version, the time is that of the data's file.
    writer_field_uint(writer, "changed",
                      named->stored_version == named->version ? named->changed_ns : 0);
    writer_string(writer, "grants");
    grants_write(grants, writer);
    writer_string(writer, "label");
    writer_raw(writer, named->label.bytes.items, named->label.bytes.count);
    writer->failed |= named->label.failed;
}

void object_store_write_label(struct named *named, const struct grants *grants,
                              struct writer *writer)
{
    named->stored_version = named->version;
    write_label(named, grants, writer);
}

void object_store_reserve_versions(struct named *named, struct writer *writer)
{
    named->stored_version = named->version + RESERVED_VERSIONS;
    write_label(named, &named->grants, writer);
}

static bool is_container(const msgpack_object *value)
{
    return value->type == MSGPACK_OBJECT_MAP || value->type == MSGPACK_OBJECT_ARRAY;
}

// The label is passed on to clients within a list, which a deeper one would make unreadable.
static enum status check_description(struct value description, struct error *error)
{
    value_uint(message_field(description.object, "size"), INT64_MAX, error);
    msgpack_object_map fields = value_map(description, error);
    for (size_t i = 0; i < fields.size; i++) {
        value_text((struct value){&fields.ptr[i].key, "a key"}, error);
        struct value field = {&fields.ptr[i].val, "a field"};
        size_t count =
            is_container(field.object) ? value_array(field, LIMIT_SHAPE_AXES, error).size : 0;
        for (size_t j = 0; j < count; j++) {
            value_uint(message_item(field.object, j, "a size"), UINT64_MAX, error);
        }
    }
    return error->status;
}

static enum status parse_label(struct named *named, const msgpack_object *stored,
                               struct error *error)
{
    named->size = value_uint(message_field(stored, "size"), INT64_MAX, error);
    named->version = value_uint_or(message_field(stored, "version"), 1, INT64_MAX, error);
    named->stored_version = named->version;
    named->changed_ns = value_uint_or(message_field(stored, "changed"), 0, UINT64_MAX, error);
    msgpack_object_map grants = value_map(message_field(stored, "grants"), error);
    for (size_t i = 0; i < grants.size; i++) {
        const msgpack_object_kv *grant = &grants.ptr[i];
        grants_set(&named->grants, value_text((struct value){&grant->key, "grants"}, error),
                   (struct value){&grant->val, "grants"}, error);
    }
    struct value label = message_field(stored, "label");
    if (named->place.kind == OBJECT_KERNEL) {
        value_text(label, error);
    } else {
        check_description(label, error);
    }
    if (!error->status) {
        writer_object(&named->label, label.object);
    }
    return named->label.failed ? error_no_memory(error) : error->status;
}

static enum status read_label(struct named *named, msgpack_zone *zone, struct error *error)
{
    char file[NAME_MAX + 1];
    name_file(&named->place, label_suffix, file);
    void *bytes = NULL;
    size_t size;
    msgpack_object stored;
    if (!store_read(named->catalog->folder, file, &bytes, &size, error) &&
        (message_unpack(bytes, size, zone, &stored, error) || parse_label(named, &stored, error))) {
        error_within(error, "cannot read '%s' in the state folder: it is damaged", file);
    }
    msgpack_zone_clear(zone);
    free(bytes);
    return error->status;
}

static enum status check_header(struct named *named, struct error *error)
{
    char file[NAME_MAX + 1];
    name_file(&named->place, data_suffix, file);
    uint64_t changed_ns;
    store_check_header(named->catalog->folder, file, named->size, &changed_ns, error);
    named->changed_ns = named->changed_ns ? named->changed_ns : changed_ns;
    return error->status;
}

// An object that cannot be read is listed all the same, to be reported, replaced or removed.
static enum status list_stored(const struct place *place, msgpack_zone *zone, struct error *error)
{
    struct named *named = named_create(place, error);
    if (named && !catalog_reserve(place->owner, error)) {
        struct error damage = {0};
        if (read_label(named, zone, &damage)) {
            writer_free(&named->label);
            named->size = 0;
            named->grants.count = 0;
        }
        if (damage.status || check_header(named, &damage)) {
            log_warning("%s", damage.message);
            named->damage = strdup(damage.message);
        }
        named->durable = true;
        catalog_add(named);
        named_hold(named, NULL);
        directory_of(place->owner)->reserved--;
    }
    object_release(named);
    return error->status;
}

static int is_visible(const struct dirent *file)
{
    return file->d_name[0] != '.';
}

enum status object_store_open(struct catalog *catalog, int store, struct error *error)
{
    catalog->store = store;
    if (store_open_part(store, "objects", &catalog->folder, error)) {
        return error->status;
    }
    struct dirent **files = NULL;
    int count = scandirat(catalog->folder, ".", &files, is_visible, alphasort);
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (count < 0 || !zone) {
        error_errno(error, STATUS_STORAGE, "cannot list the stored objects");
    }
    for (int i = 0; i < count; i++) {
        struct place place;
        const char *file = files[i]->d_name;
        if (!read_file_name(catalog, file, &place)) {
            log_warning("'objects/%s' in the state folder is no object that this release knows",
                        file);
        } else if (!error->status && !catalog_at(&place)) {
            list_stored(&place, zone, error);
        }
        free(files[i]);
    }
    free(files);
    msgpack_zone_free(zone);
    return error->status;
}

enum status object_store_read_data(const struct named *named, void *data, struct error *error)
{
    char file[NAME_MAX + 1];
    name_file(&named->place, data_suffix, file);
    return store_read_into(named->catalog->folder, file, data, named->size, error);
}

enum status object_store_check_data(const struct named *named, const atomic_bool *stop,
                                    struct error *error)
{
    char file[NAME_MAX + 1];
    name_file(&named->place, data_suffix, file);
    return store_check_data(named->catalog->folder, file, named->size, stop, error);
}

static void put(struct commit *commit, const struct place *place, const char *suffix,
                const void *data, size_t size)
{
    struct store_file *file = array_push(&commit->files);
    if (!file) {
        error_no_memory(&commit->task.error);
        return;
    }
    *file = (struct store_file){.data = data, .size = size};
    name_file(place, suffix, file->name);
}

void object_store_put_label(struct commit *commit, const struct place *place,
                            const struct writer *label)
{
    if (label && label->failed) {
        error_no_memory(&commit->task.error);
    }
    put(commit, place, label_suffix, label ? label->bytes.items : NULL,
        label ? label->bytes.count : 0);
}

void object_store_put_data(struct commit *commit, const struct place *place, const void *data,
                           size_t size)
{
    put(commit, place, data_suffix, data, size);
}

static void write_files(struct task *task)
{
    struct commit *commit = (struct commit *)task;
    if (!task->error.status) {
        store_commit(commit->catalog->folder, commit->files.items, commit->files.count,
                     &task->error);
    }
}

static void begin_next(struct catalog *catalog);

static void after_writing(struct task *task)
{
    struct commit *commit = (struct commit *)task;
    struct catalog *catalog = commit->catalog;
    if (task->error.status) {
        log_error("%s", task->error.message);
    }
    // Memory and disk may disagree now. The next engine starts from the disk.
    if (task->error.status == STATUS_OUTCOME_UNKNOWN) {
        _exit(EXIT_FAILURE);
    }
    commit->ended(commit);
    list_remove(&commit->link);
    begin_next(catalog);
    free(commit->files.items);
    task_end(task);
}

static void begin_next(struct catalog *catalog)
{
    struct commit *commit = list_first(&catalog->commits, struct commit, link);
    if (commit) {
        commit->gather(commit);
        task_run(&commit->task, write_files, after_writing);
    }
}

void object_store_commit(struct catalog *catalog, struct commit *commit)
{
    commit->catalog = catalog;
    commit->task.uses_disk = true;
    bool was_idle = list_is_empty(&catalog->commits);
    list_init(&commit->link);
    list_append(&catalog->commits, &commit->link);
    if (was_idle) {
        begin_next(catalog);
    }
}
