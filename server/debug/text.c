// Builds the text of a report.
#include "server/debug/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"

enum {
    LONGEST_PIECE = 1024,
    MOST_NOTES = 64,
};

static void replace_controls(uint8_t *bytes, size_t size, bool has_lines)
{
    for (size_t i = 0; i < size; i++) {
        bool is_allowed = has_lines && (bytes[i] == '\n' || bytes[i] == '\t');
        if ((bytes[i] < ' ' && !is_allowed) || bytes[i] == 0x7f) {
            bytes[i] = '?';
        } else if (i && bytes[i - 1] == 0xc2 && bytes[i] >= 0x80 && bytes[i] < 0xa0) {
            bytes[i - 1] = bytes[i] = '?'; // a control character of two bytes in UTF-8
        }
    }
}

static size_t print_piece(char piece[LONGEST_PIECE], const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static size_t print_piece(char piece[LONGEST_PIECE], const char *format, va_list arguments)
{
    int length = vsnprintf(piece, LONGEST_PIECE, format, arguments);
    size_t size = length < 0 ? 0 : smaller((size_t)length, LONGEST_PIECE - 1);
    replace_controls((uint8_t *)piece, size, false);
    piece[size] = '\0';
    return size;
}

void text_append(struct writer *text, const char *format, ...)
{
    char piece[LONGEST_PIECE];
    va_list arguments;
    va_start(arguments, format);
    writer_raw(text, piece, print_piece(piece, format, arguments));
    va_end(arguments);
}

void text_append_lines(struct writer *text, struct text lines)
{
    size_t start = text->bytes.count - (text->bytes.count > 0); // a character may span two calls
    writer_raw(text, lines.data, lines.size);
    if (text->bytes.count) {
        replace_controls(text->bytes.items + start, text->bytes.count - start, true);
    }
}

void text_write_name(struct writer *writer, const char *key, struct text name)
{
    char piece[LONGEST_PIECE];
    size_t size = smaller(name.size, sizeof piece);
    if (size) {
        replace_controls(memcpy(piece, name.data, size), size, false);
    }
    writer_string(writer, key);
    writer_text(writer, (struct text){piece, size});
}

void notes_add(note_list *notes, const char *format, ...)
{
    if (notes->count == MOST_NOTES) {
        return;
    }
    char note[LONGEST_PIECE];
    va_list arguments;
    va_start(arguments, format);
    print_piece(note, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i], note) == 0) {
            return;
        }
    }
    char *copy = array_reserve(notes, 1) ? strdup(note) : NULL;
    if (copy) {
        notes->items[notes->count++] = copy;
    }
}

void notes_free(note_list *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        free(notes->items[i]);
    }
    free(notes->items);
}
