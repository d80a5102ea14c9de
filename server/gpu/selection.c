// Chooses among the machine's devices.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/gpu/private.h"

enum {
    MAX_DEVICES = 32,
    MAX_EXTENSIONS = 512
};

bool selection_has_extension(VkPhysicalDevice physical, const char *name)
{
    VkExtensionProperties extensions[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;
    if (vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions) < 0) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(extensions[i].extensionName, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_wanted(const char *wanted, uint32_t index, const VkPhysicalDeviceProperties *device)
{
    if (strcmp(wanted, "auto") == 0) {
        return true;
    }
    if (strcmp(wanted, "cpu") == 0) {
        return device->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    }
    // A short number is an index, and a longer one, such as 4090, is part of a name.
    char *end;
    unsigned long number = strtoul(wanted, &end, 10);
    return !*end && number < MAX_DEVICES ? number == index
                                         : strcasestr(device->deviceName, wanted) != NULL;
}

static int rank(VkPhysicalDeviceType type)
{
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return 4;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return 3;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return 1;
    default:
        return 2;
    }
}

static const char *what_it_lacks(VkPhysicalDevice physical, uint32_t version)
{
    if (version < VK_API_VERSION_1_3) {
        return "Vulkan 1.3";
    }
    return features_choose(physical, &(struct features){0}, &(struct gpu_info){0});
}

static void pass_over(struct gpu_info *info, const char *name, const char *lack)
{
    log_line("passing over %s, which lacks %s", name, lack);
    size_t length = strlen(info->passed_over);
    snprintf(info->passed_over + length, sizeof info->passed_over - length, "%s%.100s lacks %s",
             length ? "; " : "", name, lack);
}

enum status selection_choose(struct gpu *gpu, const char *wanted, struct error *error)
{
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    VkResult result = vkEnumeratePhysicalDevices(gpu->instance, &count, devices);
    if (result < 0) {
        return vulkan_check(result, "list the devices", error);
    }

    char names[512] = "";
    int best = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties device;
        vkGetPhysicalDeviceProperties(devices[i], &device);
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%u is %.100s", i ? ", " : "", i,
                 device.deviceName);
        if (!is_wanted(wanted, i, &device)) {
            continue;
        }
        const char *lack = what_it_lacks(devices[i], device.apiVersion);
        if (lack) {
            pass_over(&gpu->info, device.deviceName, lack);
        } else if (rank(device.deviceType) > best) {
            best = rank(device.deviceType);
            gpu->physical = devices[i];
        }
    }
    if (!gpu->physical) {
        return error_set(error, STATUS_NOT_FOUND, "no usable device matches '%s' (%s)", wanted,
                         gpu->info.passed_over[0] ? gpu->info.passed_over
                         : count                  ? names
                                                  : "Vulkan lists none");
    }
    return STATUS_OK;
}
