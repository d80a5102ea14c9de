// The built-in that extracts a triangle mesh from a volume of signed distances, by marching cubes.
//
// The first pass counts each block's vertices and triangles. Scans of the counts say where they go,
// so the same volume always gives the same bytes.
#include "server/base/arithmetic.h"
#include "server/ops/array/scan.h"
#include "server/ops/depth/depth_frame.h"
#include "server/ops/fusion/cube_cases.h"
#include "server/ops/fusion/sparse.h"

// These follow shaders/fusion/mesh.glsl and shaders/fusion/volume.glsl.
enum {
    BLOCK_EDGE_BYTES = 48 * 8,
    TRIANGLE_BYTES = 3 * WORD_BYTES,
    MAX_WEIGHT = 8191
};

struct push {
    uint32_t kind;
    uint32_t capacity;
    uint32_t min_weight;
};

static const uint32_t count_code[] =
#include "mesh_count.inc"
    ;

static const uint32_t vertices_code[] =
#include "mesh_vertices.inc"
    ;

static const uint32_t triangles_code[] =
#include "mesh_triangles.inc"
    ;

static const struct shader count_shader = {count_code, sizeof count_code, 6, sizeof(struct push)};
static const struct shader vertices_shader = {vertices_code, sizeof vertices_code, 8,
                                              sizeof(struct push)};
static const struct shader triangles_shader = {triangles_code, sizeof triangles_code, 7,
                                               sizeof(struct push)};

enum {
    VOLUME,
    VERTICES,
    NORMALS,
    COLORS,
    TRIANGLES,
    VERTEX_COUNT,
    TRIANGLE_COUNT,
    MIN_WEIGHT
};

static const struct argument_rule rules[] = {
    [VOLUME] = {"volume", ARGUMENT_RANGE, true, ARGUMENT_IN},
    [VERTICES] = {"vertices", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [NORMALS] = {"normals", ARGUMENT_RANGE, false, ARGUMENT_OUT, &float_elements},
    [COLORS] = {"point_colors", ARGUMENT_RANGE, false, ARGUMENT_OUT, &color_elements},
    [TRIANGLES] = {"triangles", ARGUMENT_RANGE, false, ARGUMENT_OUT, &count_elements},
    [VERTEX_COUNT] = {"count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
    [TRIANGLE_COUNT] = {"triangle_count", ARGUMENT_RANGE, true, ARGUMENT_OUT, &count_elements},
    [MIN_WEIGHT] = {"min_weight", ARGUMENT_COUNT},
};

// The two things that are counted, which index the arrays below.
enum {
    OF_VERTICES,
    OF_TRIANGLES,
    COUNTED
};

struct extraction {
    struct sparse_grid volume;
    struct range outputs[TRIANGLE_COUNT + 1]; // by argument
    uint32_t room[COUNTED];
    struct push push;
    struct range cases;
    struct range edges;
    struct range starts[COUNTED]; // for each block, and then the total
};

static struct extraction read_arguments(struct job *job, const struct argument *arguments)
{
    static const uint64_t element_bytes[] = {[VERTICES] = POSITION_BYTES,
                                             [NORMALS] = POSITION_BYTES,
                                             [COLORS] = WORD_BYTES,
                                             [TRIANGLES] = TRIANGLE_BYTES};
    struct ranges ranges = {job, rules, arguments};
    struct extraction mesh = {sparse_take(&ranges, VOLUME, VOLUME_DISTANCES),
                              .room = {UINT32_MAX, UINT32_MAX}};
    for (uint32_t i = VERTICES; i <= TRIANGLES; i++) {
        uint32_t room = sparse_room(&ranges, i, element_bytes[i]);
        uint32_t *least = &mesh.room[i == TRIANGLES ? OF_TRIANGLES : OF_VERTICES];
        *least = smaller(*least, room);
        mesh.outputs[i] = ranges_take(&ranges, i, room * element_bytes[i]);
    }
    for (uint32_t i = VERTEX_COUNT; i <= TRIANGLE_COUNT; i++) {
        mesh.outputs[i] = ranges_take_unaligned(&ranges, i, WORD_BYTES);
    }
    uint32_t min_weight = arguments[MIN_WEIGHT].given ? arguments[MIN_WEIGHT].count : 1;
    if (min_weight < 1 || min_weight > MAX_WEIGHT) {
        error_set(job->error, STATUS_INVALID, "'min_weight' must be 1 to %d, not %u", MAX_WEIGHT,
                  min_weight);
    }
    mesh.push = (struct push){mesh.volume.kind, mesh.volume.capacity, min_weight};
    return mesh;
}

static struct range upload_cases(struct job *job)
{
    static uint64_t cases[CUBE_CASES];
    if (!cases[1]) {
        cube_cases_make(cases);
    }
    struct range on_device = job_scratch(job, sizeof cases);
    job_copy(job, on_device, job_uniforms(job, cases, sizeof cases));
    return on_device;
}

static void count(struct job *job, struct extraction *mesh)
{
    const struct sparse_grid *volume = &mesh->volume;
    uint64_t total_offset = (uint64_t)volume->capacity * WORD_BYTES;
    struct range counts[COUNTED];
    for (int i = 0; i < COUNTED; i++) {
        counts[i] = job_scratch(job, total_offset + WORD_BYTES);
        job_fill(job, counts[i], 0);
    }
    mesh->cases = upload_cases(job);
    mesh->edges = job_scratch(job, (uint64_t)volume->capacity * BLOCK_EDGE_BYTES);
    const struct use uses[] = {
        {volume->index}, {volume->planes[PLANE_DISTANCES]}, {mesh->edges, true},
        {mesh->cases},   {counts[OF_VERTICES], true},       {counts[OF_TRIANGLES], true},
    };
    shader_launch(job, (struct variant){&count_shader}, uses, &mesh->push,
                  sparse_block_groups(job, volume), 1);

    struct range totals = job_scratch(job, (uint64_t)COUNTED * WORD_BYTES);
    for (uint64_t i = 0; i < COUNTED; i++) {
        mesh->starts[i] = job_scratch(job, counts[i].size);
        scan_words(job, (struct scan){.exclusive = true}, counts[i], mesh->starts[i]);
        struct range total = range_part(mesh->starts[i], total_offset, WORD_BYTES);
        job_copy(job, range_part(totals, i * WORD_BYTES, WORD_BYTES), total);
        job_copy(job, mesh->outputs[VERTEX_COUNT + i], total);
    }
    sparse_check_read(job, volume, totals, mesh->room);
}

static void expand(struct job *job, const struct argument *arguments)
{
    struct extraction mesh = read_arguments(job, arguments);
    if (job->error->status) {
        return;
    }
    count(job, &mesh);
    const struct sparse_grid *volume = &mesh.volume;
    if (mesh.room[OF_VERTICES] != UINT32_MAX) {
        const struct use uses[] = {
            {volume->index},
            {volume->planes[PLANE_DISTANCES]},
            {mesh.edges},
            {mesh.starts[OF_VERTICES]},
            {volume->planes[PLANE_VOXEL_COLORS]},
            {mesh.outputs[VERTICES], true},
            {mesh.outputs[NORMALS], true},
            {mesh.outputs[COLORS], true},
        };
        shader_launch(job, (struct variant){&vertices_shader}, uses, &mesh.push,
                      sparse_block_groups(job, volume), 1);
    }
    if (mesh.room[OF_TRIANGLES] != UINT32_MAX) {
        const struct use uses[] = {
            {volume->index},
            {volume->planes[PLANE_DISTANCES]},
            {mesh.edges},
            {mesh.cases},
            {mesh.starts[OF_VERTICES]},
            {mesh.starts[OF_TRIANGLES]},
            {mesh.outputs[TRIANGLES], true},
        };
        shader_launch(job, (struct variant){&triangles_shader}, uses, &mesh.push,
                      sparse_block_groups(job, volume), 1);
    }
}

const struct builtin builtin_mesh = {"mesh", rules, COUNT_OF(rules), expand};
