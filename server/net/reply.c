// Writes frames to a connection. They leave at the end of the turn.
#include "server/net/connection.h"

struct writer *connection_begin_frame(struct connection *connection, size_t *start)
{
    *start = writer_begin_frame(&connection->outbox.writer);
    return &connection->outbox.writer;
}

// While the socket is full, its becoming writable is what brings the next flush.
static void flush_later(struct connection *connection)
{
    if (list_is_empty(&connection->unflushed_link) && !connection->closing &&
        !(connection->events & UV_WRITABLE)) {
        list_append(&connection->net->unflushed, &connection->unflushed_link);
    }
}

void connection_end_frame(struct connection *connection, size_t start, struct frame_header header)
{
    writer_end_frame(&connection->outbox.writer, start, header);
    flush_later(connection);
}

void connection_send_record(struct connection *connection, struct frame_header header,
                            const void *record)
{
    uint8_t start[FRAME_HEADER_BYTES];
    frame_encode(&header, start);
    writer_raw(&connection->outbox.writer, start, sizeof start);
    writer_raw(&connection->outbox.writer, record, header.message_size);
    flush_later(connection);
}

static struct writer *begin_done(struct connection *connection, enum status status,
                                 const char *text, size_t *start)
{
    struct writer *writer = connection_begin_frame(connection, start);
    writer_array(writer, 3);
    writer_uint(writer, status);
    writer_string(writer, text);
    return writer;
}

struct writer *connection_begin_done(struct connection *connection, size_t *start)
{
    return begin_done(connection, STATUS_OK, "", start);
}

void connection_end_done(struct connection *connection, size_t start, uint32_t tag)
{
    connection_end_frame(connection, start, (struct frame_header){.type = FRAME_DONE, .tag = tag});
}

void connection_refuse(struct connection *connection, uint32_t tag, const struct error *error)
{
    size_t start;
    writer_nil(begin_done(connection, error->status, error->message, &start));
    connection_end_done(connection, start, tag);
}
