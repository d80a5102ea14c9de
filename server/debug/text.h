// Builds the text of a report. Much of it comes from a shader, and it ends up on a terminal, so
// control characters become question marks.
#pragma once

#include "proto/error.h"
#include "proto/writer.h"

// Both append to a writer that holds bare text. Only the second lets newlines and tabs through.
void text_append(struct writer *text, const char *format, ...) PRINTF_LIKE(2);
void text_append_lines(struct writer *text, struct text lines);

// Writes up to the first kilobyte of a name, as a msgpack string.
void text_write_name(struct writer *writer, const char *key, struct text name);

// Sentences on what the sanitizer could not check.
typedef ARRAY(char *) note_list;

// Does nothing if the list has that sentence already, or is full.
void notes_add(note_list *notes, const char *format, ...) PRINTF_LIKE(2);
void notes_free(note_list *notes);
