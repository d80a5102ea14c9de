// kiln matmul: the product of two matrices.
#include <inttypes.h>

#include "client/cli/formats/output.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/operand.h"
#include "client/cli/resources/transfer.h"

enum {
    M,
    K,
    N
};

struct settings {
    struct operand_options input;
    const char *output;
    struct extent shape; // M, K and N, for raw bytes
};

static enum status open_matrix(struct invocation *call, size_t which, struct operand *matrix)
{
    const struct settings *settings = call->settings;
    struct operand_options options = settings->input;
    options.sheet.wanted = SHEET_MATRIX;
    if (operand_open(call, call->operands.list.items[which], &options, matrix)) {
        return call->error.status;
    }
    struct shape *shape = &matrix->array.shape;
    char text[SHAPE_TEXT_BYTES];
    if (matrix->raw) {
        const struct shape stated = {
            2, {settings->shape.size[which], settings->shape.size[which + 1]}};
        if (settings->shape.axes != 3) {
            error_set(&call->error, STATUS_INVALID, "raw bytes have no shape; give --shape M,K,N");
        } else if (shape_count(&stated) != shape_count(shape)) {
            error_set(&call->error, STATUS_INVALID, "its %" PRIu64 " numbers are not shape %s",
                      shape_count(shape), shape_text(&stated, text));
        } else {
            *shape = stated;
        }
    }
    return error_within(&call->error, "%s", matrix->name);
}

// As in NumPy, a vector is a row on the left and a column on the right, and adds no axis.
static enum status fit_shapes(const struct operand *left, const struct operand *right,
                              uint64_t sizes[3], struct shape *product, struct error *error)
{
    const struct shape *a = &left->array.shape;
    const struct shape *b = &right->array.shape;
    bool are_matrices = a->axes >= 1 && a->axes <= 2 && b->axes >= 1 && b->axes <= 2;
    if (!are_matrices || a->size[a->axes - 1] != b->size[0]) {
        char texts[2][SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "cannot multiply %s of shape %s by %s of shape %s: %s", left->name,
                         shape_text(a, texts[0]), right->name, shape_text(b, texts[1]),
                         are_matrices ? "the first needs as many columns as the second has rows"
                                      : "each needs one or two axes");
    }
    sizes[M] = a->axes == 2 ? (product->size[product->axes++] = a->size[0]) : 1;
    sizes[K] = b->size[0];
    sizes[N] = b->axes == 2 ? (product->size[product->axes++] = b->size[1]) : 1;
    return STATUS_OK;
}

static enum status multiply(struct invocation *call, struct operand *a, struct operand *b,
                            struct output *product)
{
    bool halves =
        ndarray_type(&a->array) == SCALAR_FLOAT16 && ndarray_type(&b->array) == SCALAR_FLOAT16;
    enum scalar type = halves ? SCALAR_FLOAT16 : SCALAR_FLOAT32;
    uint64_t sizes[3] = {0};
    struct shape shape = {0};
    kiln_buffer *result = NULL;
    if (fit_shapes(a, b, sizes, &shape, &call->error) || operand_convert(call, a, type) ||
        operand_convert(call, b, type) || transfer_zeros(call, SCALAR_FLOAT32, shape, &result) ||
        operand_upload(call, a) || operand_upload(call, b)) {
        return call->error.status;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "matmul");
    kiln_step_bind(step, "a", a->buffer);
    kiln_step_bind(step, "b", b->buffer);
    kiln_step_bind(step, "c", result);
    kiln_step_set_number(step, "m", (double)sizes[M]);
    kiln_step_set_number(step, "k", (double)sizes[K]);
    kiln_step_set_number(step, "n", (double)sizes[N]);
    kiln_step_set_text(step, "type", scalar_name(type));
    if (command_check(call, kiln_job_run(job))) {
        return call->error.status;
    }
    return named_array_deliver(call, result, product);
}

static enum status run_matmul(struct invocation *call)
{
    const struct settings *settings = call->settings;
    const char **names = call->operands.list.items;
    bool squares = strcmp(names[0], names[1]) == 0; // read once, which a pipe needs
    struct output output;
    struct operand a = {0};
    struct operand b = {0};
    if (!output_plan(&output, settings->output, &call->error) && !open_matrix(call, 0, &a) &&
        ((squares && !a.raw) || !open_matrix(call, 1, &b))) {
        multiply(call, &a, b.name ? &b : &a, &output);
    }
    ndarray_free(&a.array);
    ndarray_free(&b.array);
    return output_finish(&output, 1, &call->error);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"shape", "M,K,N", parse_extent, offsetof(struct settings, shape),
     "of raw bytes: A is M by K, and B is K by N"},
    OPERAND_OPTIONS,
    {0},
};

const struct command matmul_command = {
    .name = "matmul",
    .operands = "A B",
    .summary = "Multiply two matrices",
    .details = "A and B are NPY, text or .bin files, or @BUFFER. Two of float16 are multiplied as\n"
               "such, and anything else as float32. The sums and the result are float32.",
    .example = "kiln matmul a.npy b.npy -o c.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_matmul,
};
