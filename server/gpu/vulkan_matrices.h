// The parts of VK_KHR_cooperative_matrix that the daemon uses. They are declared here because
// Debian 12's Vulkan headers are older than it.
#pragma once

#include <vulkan/vulkan.h>

// The first release of Vulkan that has the extension.
#define MATRICES_SINCE VK_MAKE_API_VERSION(0, 1, 3, 255)

enum {
    STRUCTURE_MATRIX_FEATURES = 1000506000,
    STRUCTURE_MATRIX_SHAPE = 1000506001,
};

enum {
    MATRIX_FLOAT16 = 0,
    MATRIX_FLOAT32 = 1,
    MATRIX_SUBGROUP_SCOPE = 3,
};

// VkPhysicalDeviceCooperativeMatrixFeaturesKHR
struct matrix_features {
    VkStructureType type;
    void *next;
    VkBool32 matrices;
    VkBool32 robust_access;
};

// VkCooperativeMatrixPropertiesKHR
struct matrix_shape {
    VkStructureType type;
    void *next;
    uint32_t m, n, k;
    uint32_t a_type, b_type, c_type, result_type;
    VkBool32 saturates;
    uint32_t scope;
};
