// Finds the cooperative matrices that multiply float16 and sum in float32, and switches them on.
#include "server/gpu/private.h"

enum {
    MAX_SHAPES = 128,
    MAX_LAYERS = 64
};

static const char extension[] = "VK_KHR_cooperative_matrix";

typedef VkResult(VKAPI_PTR *shape_lister)(VkPhysicalDevice physical, uint32_t *count,
                                          struct matrix_shape *shapes);

// A validation layer reports every use of an extension that is newer than itself as a mistake.
static bool can_use_extension(const struct gpu *gpu)
{
    VkLayerProperties layers[MAX_LAYERS];
    uint32_t count = MAX_LAYERS;
    if (!gpu->messenger || vkEnumerateInstanceLayerProperties(&count, layers) < 0) {
        count = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(layers[i].layerName, "VK_LAYER_KHRONOS_validation") == 0 &&
            layers[i].specVersion < MATRICES_SINCE) {
            return false;
        }
    }
    return selection_has_extension(gpu->physical, extension);
}

static bool is_8_or_16(uint32_t side)
{
    return side == 8 || side == 16;
}

static bool is_wanted(const struct matrix_shape *shape)
{
    return shape->scope == MATRIX_SUBGROUP_SCOPE && shape->a_type == MATRIX_FLOAT16 &&
           shape->b_type == MATRIX_FLOAT16 && shape->c_type == MATRIX_FLOAT32 &&
           shape->result_type == MATRIX_FLOAT32 && !shape->saturates && is_8_or_16(shape->m) &&
           is_8_or_16(shape->n) && is_8_or_16(shape->k);
}

// The largest shape that a subgroup multiplies, or zeros.
static struct gpu_matrix_shape find_shape(const struct gpu *gpu)
{
    struct matrix_shape shapes[MAX_SHAPES];
    for (size_t i = 0; i < MAX_SHAPES; i++) {
        shapes[i] = (struct matrix_shape){(VkStructureType)STRUCTURE_MATRIX_SHAPE};
    }
    shape_lister list = (shape_lister)vkGetInstanceProcAddr(
        gpu->instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    uint32_t count = MAX_SHAPES;
    if (!list || list(gpu->physical, &count, shapes) < 0) {
        count = 0;
    }
    struct gpu_matrix_shape best = {0};
    for (const struct matrix_shape *shape = shapes; shape < shapes + count; shape++) {
        if (is_wanted(shape) && shape->m * shape->n * shape->k > best.m * best.n * best.k) {
            best = (struct gpu_matrix_shape){shape->m, shape->n, shape->k};
        }
    }
    return best;
}

void matrices_enable(struct gpu *gpu, struct features *features)
{
    if (!features->v12.shaderFloat16 || !features->v12.vulkanMemoryModel ||
        !can_use_extension(gpu)) {
        return;
    }
    struct matrix_features *offered = &features->matrices;
    offered->type = (VkStructureType)STRUCTURE_MATRIX_FEATURES;
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, offered};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
    if (offered->matrices) {
        offered->robust_access = VK_FALSE; // only a built-in uses them, within its ranges
        features_add(features, extension, offered);
        gpu->info.matrices = find_shape(gpu);
    }
}
