// The built-in matrix product. It is cut into blocks that each fit one dispatch.
#include "server/base/arithmetic.h"
#include "server/ops/builtin.h"
#include "server/ops/shader.h"

// These follow shaders/array/matrices.glsl.
enum edges {
    WHOLE_TILES,
    WHOLE_VECTORS,
    RAGGED
};

struct block {
    uint32_t first;
    uint32_t stride;
    uint32_t rows;
    uint32_t columns;
};

struct push {
    struct block a, b, c;
    uint32_t accumulate;
};

static const uint32_t plain_code[] =
#include "matmul.inc"
    ;

static const uint32_t cooperative_code[] =
#include "matmul_cooperative.inc"
    ;

static const struct shader plain = {plain_code, sizeof plain_code, 3, sizeof(struct push)};
static const struct shader cooperative = {cooperative_code, sizeof cooperative_code, 3,
                                          sizeof(struct push), .uses_subgroups = true};

struct tiling {
    uint32_t m, n, k;
    uint32_t part_m, part_n; // the share of one thread or subgroup
};

// The large tiling is the fastest found on an H100.
static const struct tiling small_tiling = {32, 32, 8, 4, 4};
static const struct tiling large_tiling = {128, 128, 8, 16, 8};

enum {
    // With fewer large tiles than this, most of a GPU would stand idle.
    MIN_LARGE_TILES = 32,
    // The most loop iterations that a thread runs for each step along K, for drivers that limit
    // them.
    ITERATIONS_PER_STEP = 30,
    // The cooperative kernel's tile, in subgroups, and each one's fragments along a side. These
    // are the fastest found on an H100.
    SUBGROUPS_M = 2,
    SUBGROUPS_N = 4,
    PART_FRAGMENTS = 4,
    COOPERATIVE_K = 32,
    MAX_BLOCK_BYTES = 1 << 30,
};

struct matrix {
    struct range range;
    uint64_t rows;
    uint64_t columns;
    uint64_t element_bytes;
};

struct product {
    struct matrix a, b, c;
    const struct shader *shader;
    struct tiling tiling;
    uint32_t threads;
    uint64_t block_m, block_n, block_k;
};

// The most rows of a block `columns` wide that one binding holds, however its start is aligned.
static uint64_t rows_that_fit(uint64_t max_bytes, const struct matrix *matrix, uint64_t columns)
{
    return (max_bytes / matrix->element_bytes - columns) / larger(matrix->columns, 1) + 1;
}

// Returns a block's length: the whole axis if that fits, or else whole tiles, so that the next
// block starts aligned.
static uint64_t block_length(uint64_t limit, uint64_t whole, uint64_t tile)
{
    return limit >= whole ? whole : limit > tile ? limit - limit % tile : limit;
}

static bool fills_gpu(const struct matrix *c, const struct tiling *tiling)
{
    return divide_up(c->rows, tiling->m) * divide_up(c->columns, tiling->n) >= MIN_LARGE_TILES;
}

static void choose_plain(const struct gpu_info *device, struct product *product)
{
    struct tiling tiling =
        !device->is_cpu && fills_gpu(&product->c, &large_tiling) ? large_tiling : small_tiling;
    product->shader = &plain;
    product->tiling = tiling;
    product->threads = tiling.m / tiling.part_m * (tiling.n / tiling.part_n);
}

static bool choose_cooperative(const struct gpu_info *device, struct product *product)
{
    uint32_t part_m = PART_FRAGMENTS * device->matrices.m;
    uint32_t part_n = PART_FRAGMENTS * device->matrices.n;
    struct tiling tiling = {SUBGROUPS_M * part_m, SUBGROUPS_N * part_n, COOPERATIVE_K, part_m,
                            part_n};
    product->shader = &cooperative;
    product->tiling = tiling;
    product->threads = SUBGROUPS_M * SUBGROUPS_N * device->subgroup_size;
    // Each row of a slice is padded by eight halves.
    uint32_t halves = tiling.m * (tiling.k + 8) + tiling.k * (tiling.n + 8);
    bool fetches_evenly = tiling.m * tiling.k / 8 % product->threads == 0;
    return part_m > 0 && 2 * halves <= device->group_memory && fetches_evenly &&
           product->threads <= device->group_threads;
}

static void choose_blocks(const struct device *device, struct product *product)
{
    const struct gpu_info *info = device->info;
    const struct tiling *tiling = &product->tiling;
    uint64_t max_bytes = smaller(info->largest_binding, MAX_BLOCK_BYTES) - POOL_ALIGNMENT - 4;
    uint64_t widest = max_bytes / sizeof(float);
    uint64_t n = block_length(smaller(widest, (uint64_t)info->groups[0] * tiling->n),
                              product->c.columns, tiling->n);
    uint64_t k = smaller(device->loop_limit ? device->loop_limit / ITERATIONS_PER_STEP : widest,
                         rows_that_fit(max_bytes, &product->b, n));
    k = block_length(smaller(k, widest), product->a.columns, tiling->k);
    uint64_t m =
        smaller(rows_that_fit(max_bytes, &product->a, k), rows_that_fit(max_bytes, &product->c, n));
    product->block_m =
        block_length(smaller(m, (uint64_t)info->groups[1] * tiling->m), product->c.rows, tiling->m);
    product->block_n = n;
    product->block_k = k;
}

// Describes a block, and gives the range to bind for it.
static struct range bind_block(const struct matrix *matrix, uint64_t row, uint64_t rows,
                               uint64_t column, uint64_t columns, struct block *block)
{
    rows = smaller(rows, matrix->rows - row);
    columns = smaller(columns, matrix->columns - column);
    uint64_t first = (row * matrix->columns + column) * matrix->element_bytes;
    uint64_t end = first + ((rows - 1) * matrix->columns + columns) * matrix->element_bytes;
    uint64_t start = first - first % POOL_ALIGNMENT;
    *block =
        (struct block){(first - start) / matrix->element_bytes, matrix->columns, rows, columns};
    return range_part(matrix->range, start, round_up(end - start, 4));
}

static bool has_whole_vectors(const struct block *block, uint64_t element_bytes)
{
    return (block->first | block->stride | block->columns) % (16 / element_bytes) == 0;
}

static enum edges edges_of(const struct product *product, const struct push *push)
{
    const struct tiling *tiling = &product->tiling;
    if (!has_whole_vectors(&push->a, product->a.element_bytes) ||
        !has_whole_vectors(&push->b, product->b.element_bytes) ||
        !has_whole_vectors(&push->c, sizeof(float))) {
        return RAGGED;
    }
    return push->c.rows % tiling->m || push->c.columns % tiling->n || push->a.columns % tiling->k
               ? WHOLE_VECTORS
               : WHOLE_TILES;
}

static void plan_product(const struct device *device, struct product *product)
{
    const struct gpu_info *info = device->info;
    // Lavapipe only emulates cooperative matrices, and takes a minute to compile such a kernel.
    if (product->a.element_bytes == 2 && !info->is_cpu && choose_cooperative(info, product)) {
        choose_blocks(device, product);
        if (product->block_k == product->a.columns) {
            return; // only the plain kernel can add to an earlier block's result
        }
    }
    choose_plain(info, product);
    choose_blocks(device, product);
}

static void add_block(struct job *job, const struct product *product, uint64_t m, uint64_t n,
                      uint64_t k)
{
    const struct tiling *tiling = &product->tiling;
    struct push push = {.accumulate = k > 0};
    const struct use uses[] = {
        {bind_block(&product->a, m, product->block_m, k, product->block_k, &push.a)},
        {bind_block(&product->b, k, product->block_k, n, product->block_n, &push.b)},
        {bind_block(&product->c, m, product->block_m, n, product->block_n, &push.c), true},
    };
    const struct gpu_matrix_shape *fragment = &job->device->info->matrices;
    const struct variant variant = {
        product->shader,
        {product->threads, tiling->m, tiling->n, tiling->k, tiling->part_m, tiling->part_n,
         edges_of(product, &push), product->a.element_bytes == 2, fragment->m, fragment->n,
         fragment->k},
    };
    shader_launch(job, variant, uses, &push, divide_up(push.c.columns, tiling->n),
                  divide_up(push.c.rows, tiling->m));
    // About 25 TFLOP/s, or four times that on cooperative matrices, and 30 ns for each step along K
    // where there is too little to fill a GPU. An estimate that is too high leaves the GPU idle
    // between jobs, since the scheduler queues nothing behind a long one.
    double element_ns = product->shader == &cooperative ? 2e-5 : 8e-5;
    job->cost_ns += push.a.columns * (30 + element_ns * push.c.rows * push.c.columns);
}

enum {
    A,
    B,
    C,
    M,
    K,
    N,
    TYPE
};

static const char *const type_names[] = {"float32", "float16", NULL};

static const struct element_rule factors = {type_names, .chosen_by = "type"};

static const struct argument_rule rules[] = {
    [A] = {"a", ARGUMENT_RANGE, true, ARGUMENT_IN, &factors},
    [B] = {"b", ARGUMENT_RANGE, true, ARGUMENT_IN, &factors},
    [C] = {"c", ARGUMENT_RANGE, true, ARGUMENT_OUT, &float_elements},
    [M] = {"m", ARGUMENT_COUNT, true},
    [K] = {"k", ARGUMENT_COUNT, true},
    [N] = {"n", ARGUMENT_COUNT, true},
    [TYPE] = {"type", ARGUMENT_CHOICE, .choices = type_names},
};

static struct matrix take_matrix(struct job *job, const struct argument *arguments, int which,
                                 int rows, int columns, uint64_t element_bytes)
{
    struct matrix matrix = {
        .rows = arguments[rows].count, .columns = arguments[columns].count, element_bytes};
    // The element count is capped, above any buffer's size, so that the multiplication cannot
    // overflow.
    uint64_t size = smaller(matrix.rows * matrix.columns, UINT64_C(1) << 60) * element_bytes;
    if (!job->error->status) {
        matrix.range = builtin_take(job, rules[which].name, arguments[which].range, size);
        error_within(job->error, "a matrix of %ux%u", arguments[rows].count,
                     arguments[columns].count);
    }
    return matrix;
}

static void expand(struct job *job, const struct argument *arguments)
{
    const struct device *device = job->device;
    bool halves = arguments[TYPE].choice;
    struct product product;
    product.a = take_matrix(job, arguments, A, M, K, halves ? 2 : 4);
    product.b = take_matrix(job, arguments, B, K, N, halves ? 2 : 4);
    product.c = take_matrix(job, arguments, C, M, N, 4);
    builtin_check_apart(job, "a", product.a.range, "c", product.c.range);
    builtin_check_apart(job, "b", product.b.range, "c", product.c.range);
    if (job->error->status || product.a.range.size == 0 || product.c.range.size == 0) {
        job_fill(job, product.c.range, 0);
        return;
    }
    plan_product(device, &product);
    for (uint64_t k = 0; k < product.a.columns && !job->error->status; k += product.block_k) {
        for (uint64_t m = 0; m < product.c.rows; m += product.block_m) {
            for (uint64_t n = 0; n < product.c.columns; n += product.block_n) {
                add_block(job, &product, m, n, k);
            }
        }
    }
}

const struct builtin builtin_matmul = {"matmul", rules, COUNT_OF(rules), expand};
