// A thread leaves the core that serves a device's interrupts, and follows them when they move.
#include "server/base/interrupts.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/folder.h"
#include "tests/check.h"
#include "tests/remove_folder.h"

static const char address[] = "0000:01:00.0";
static char sysfs[] = "/tmp/kiln-sysfs-XXXXXX";
static cpu_set_t allowed;

static void set_count(const char *device, int irq, int core, int count)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/pci/devices/%s/msi_irqs/%d", sysfs, device, irq);
    assert_true(folder_make(path, 0700));
    snprintf(path, sizeof path, "%s/kernel/irq/%d", sysfs, irq);
    assert_true(folder_make(path, 0700));
    snprintf(path, sizeof path, "%s/kernel/irq/%d/per_cpu_count", sysfs, irq);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (int i = 0; i < core; i++) {
        fputs("0,", file);
    }
    fprintf(file, "%d\n", count);
    fclose(file);
}

static int allowed_core(int rank)
{
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed) && rank-- == 0) {
            return core;
        }
    }
    return -1;
}

static void look_and_expect(struct interrupts *interrupts, const cpu_set_t *cores, int but)
{
    interrupts_look(interrupts, sysfs, address);
    interrupts_avoid(interrupts);
    cpu_set_t wanted = *cores;
    cpu_set_t found;
    CPU_CLR(but, &wanted);
    assert_int_equal(sched_getaffinity(0, sizeof found, &found), 0);
    assert_true(CPU_EQUAL(&found, &wanted));
}

static void the_thread_follows_the_interrupts(void **state)
{
    (void)state;
    if (CPU_COUNT(&allowed) < 2) {
        skip();
    }
    int first = allowed_core(0);
    int second = allowed_core(1);
    static struct interrupts interrupts;
    set_count("0000:02:00.0", 30, second, 9000);
    look_and_expect(&interrupts, &allowed, CPU_SETSIZE);
    set_count(address, 31, first, 500);
    set_count(address, 32, second, 20);
    look_and_expect(&interrupts, &allowed, first);
    look_and_expect(&interrupts, &allowed, first);
    set_count(address, 32, second, 120); // fewer in all, and more since the last look
    look_and_expect(&interrupts, &allowed, second);
}

static void a_pinned_thread_stays(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(allowed_core(0), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    static struct interrupts interrupts;
    set_count(address, 31, allowed_core(0), 1000);
    look_and_expect(&interrupts, &one, CPU_SETSIZE);
}

static int set_up(void **state)
{
    (void)state;
    return mkdtemp(sysfs) ? sched_getaffinity(0, sizeof allowed, &allowed) : -1;
}

static int tear_down(void **state)
{
    (void)state;
    return remove_folder(sysfs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_thread_follows_the_interrupts),
                                       cmocka_unit_test(a_pinned_thread_stays)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
