// An input of an arithmetic command: a file, or a named buffer that is used in place if it can be.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/text/sheet.h"

// The settings of such a command begin with this, where OPERAND_OPTIONS looks for it.
struct operand_options {
    struct sheet_options sheet;
    enum scalar type; // SCALAR_BOOL if it was not given
};

parse_fn operand_parse_type; // enum scalar

#define OPERAND_DETAILS                                                                            \
    "IN is an NPY, PNG, text or .bin file, - for standard input, or @BUFFER. It is\n"              \
    "taken flat, row by row, as float32, int32 or uint32."

// clang-format off
#define OPERAND_OPTIONS                                                                            \
    {"type", "TYPE", operand_parse_type, offsetof(struct operand_options, type),                   \
     "what raw bytes hold; other input is converted to it"},                                       \
    SHEET_OPTIONS(struct operand_options)
// clang-format on

// Zero is an empty one.
struct operand {
    const char *name;
    struct ndarray array; // has no data while it is only a named buffer's label
    kiln_buffer *buffer;  // NULL until the daemon has the numbers in their present type
    bool raw;
};

// Reads a file, or opens "@NAME". Free the operand's array in any case.
enum status operand_open(struct invocation *call, const char *name,
                         const struct operand_options *options, struct operand *operand);

// Refuses to change an integer, or to make a float infinite.
enum status operand_convert(struct invocation *call, struct operand *operand, enum scalar type);

// Converts to float32, int32 or uint32, unless it is one of those.
enum status operand_make_words(struct invocation *call, struct operand *operand);

// Makes sure of `buffer`.
enum status operand_upload(struct invocation *call, struct operand *operand);

// All of the above, for a command that takes the numbers flat.
enum status operand_load(struct invocation *call, const char *name,
                         const struct operand_options *options, struct operand *operand);
