// Finds the core that serves a GPU's interrupts, and keeps a polling thread off it.
#include "server/base/interrupts.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The file has a number for each core, with commas between.
static void add_counts(const char *sysfs, const char *irq, uint64_t counts[CPU_SETSIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernel/irq/%s/per_cpu_count", sysfs, irq);
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    char *number = NULL;
    size_t capacity = 0;
    for (int core = 0; core < CPU_SETSIZE && getdelim(&number, &capacity, ',', file) > 0; core++) {
        counts[core] += strtoull(number, NULL, 10);
    }
    free(number);
    fclose(file);
}

void interrupts_look(struct interrupts *interrupts, const char *sysfs, const char *pci_address)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/bus/pci/devices/%s/msi_irqs/*", sysfs, pci_address);
    uint64_t counts[CPU_SETSIZE] = {0};
    glob_t irqs = {0};
    glob(pattern, 0, NULL, &irqs);
    for (size_t i = 0; i < irqs.gl_pathc; i++) {
        add_counts(sysfs, basename(irqs.gl_pathv[i]), counts);
    }
    globfree(&irqs);

    uint64_t most = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (counts[core] > interrupts->counts[core] + most) {
            most = counts[core] - interrupts->counts[core];
            interrupts->busiest = core;
        }
    }
    interrupts->has_busiest = most > 0;
    memcpy(interrupts->counts, counts, sizeof counts);
}

void interrupts_avoid(struct interrupts *interrupts)
{
    cpu_set_t cores;
    if (!interrupts->has_busiest || CPU_ISSET(interrupts->busiest, &interrupts->barred) ||
        sched_getaffinity(0, sizeof cores, &cores) != 0) {
        return;
    }
    CPU_OR(&cores, &cores, &interrupts->barred);
    CPU_ZERO(&interrupts->barred);
    if (CPU_ISSET(interrupts->busiest, &cores) && CPU_COUNT(&cores) > 1) {
        CPU_SET(interrupts->busiest, &interrupts->barred);
        CPU_CLR(interrupts->busiest, &cores);
    }
    sched_setaffinity(0, sizeof cores, &cores);
}
