// Finds the core that serves a GPU's interrupts, and keeps a polling thread off it.
//
// Each batch ends with an interrupt. In a virtual machine, serving one can take 30 us, which is
// more than a small job takes, and Linux does not move a thread away for that.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// Zero is the state before the first look.
struct interrupts {
    uint64_t counts[CPU_SETSIZE]; // by core, at the last look
    bool has_busiest;
    int busiest;      // the core that served the most since the look before
    cpu_set_t barred; // what was taken from the thread's affinity
};

// Reads the counts of the PCI device with this address. `sysfs` is where that is mounted. This may
// take a fraction of a millisecond, and may be called from any thread.
void interrupts_look(struct interrupts *interrupts, const char *sysfs, const char *pci_address);

// Takes the busiest core from the calling thread's affinity, unless that is its only one, and gives
// back the one that was taken before.
void interrupts_avoid(struct interrupts *interrupts);
