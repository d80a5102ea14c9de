// The Vulkan instance, its validation layer, and the driver's results as statuses.
#include "proto/array.h"
#include "server/base/log.h"
#include "server/gpu/private.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

// The validation layer and lavapipe both leak. The layer reports any Vulkan object that is ours.
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libVkLayer_khronos_validation\nleak:libvulkan_lvp";
}
#endif

enum status vulkan_check(VkResult result, const char *action, struct error *error)
{
    enum status status = STATUS_SYSTEM;
    const char *cause;
    switch (result) {
    case VK_SUCCESS:
        return STATUS_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        status = STATUS_NO_MEMORY;
        cause = "out of memory";
        break;
    case VK_ERROR_DEVICE_LOST:
        cause = "the device is lost";
        break;
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        cause = "no Vulkan driver is installed; mesa-vulkan-drivers has one that needs no GPU";
        break;
    case VK_ERROR_LAYER_NOT_PRESENT:
        cause = "--validate needs the package vulkan-validationlayers";
        break;
    default:
        return error_set(error, status, "Vulkan could not %s: error %d", action, result);
    }
    return error_set(error, status, "Vulkan could not %s: %s", action, cause);
}

static VkBool32 log_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                            VkDebugUtilsMessageTypeFlagsEXT type,
                            const VkDebugUtilsMessengerCallbackDataEXT *message, void *context)
{
    (void)severity;
    const struct gpu *gpu = context;
    // The layer would have each copy change an image's layout, at the price of two barriers.
    bool is_layout_advice = type == VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT &&
                            strstr(message->pMessage, "InvalidImageLayout");
    // The layer takes a bundle to access every buffer in its table, and not just its own jobs'.
    bool is_false_hazard = strstr(message->pMessage, "SYNC-HAZARD") && gpu->in_bundled_level;
    if (!is_layout_advice && !is_false_hazard) {
        log_line("vulkan: %s", message->pMessage);
    }
    return VK_FALSE;
}

enum status instance_create(struct gpu *gpu, bool validate, struct error *error)
{
    static const char *const layer = "VK_LAYER_KHRONOS_validation";
    static const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                             VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const VkValidationFeatureEnableEXT synchronisation =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT checks = {
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures = &synchronisation,
    };
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "kilnd",
        .apiVersion = VK_API_VERSION_1_3,
    };
    const VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = validate ? &checks : NULL,
        .pApplicationInfo = &application,
        .enabledLayerCount = validate,
        .ppEnabledLayerNames = &layer,
        .enabledExtensionCount = validate ? COUNT_OF(extensions) : 0,
        .ppEnabledExtensionNames = extensions,
    };
    if (vulkan_check(vkCreateInstance(&instance, NULL, &gpu->instance), "start", error) ||
        !validate) {
        return error->status;
    }

    const VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = log_message,
        .pUserData = gpu,
    };
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(gpu->instance,
                                                                  "vkCreateDebugUtilsMessengerEXT");
    return vulkan_check(create(gpu->instance, &messenger, NULL, &gpu->messenger),
                        "listen to the validation layer", error);
}

void instance_destroy(struct gpu *gpu)
{
    if (gpu->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
                gpu->instance, "vkDestroyDebugUtilsMessengerEXT");
        destroy(gpu->instance, gpu->messenger, NULL);
    }
#ifdef __SANITIZE_ADDRESS__
    // Once the driver is unloaded, all that its globals held looks leaked. So check now, not at
    // exit.
    if (!gpu->is_spare) {
        __lsan_do_leak_check();
    }
#endif
    vkDestroyInstance(gpu->instance, NULL);
}
