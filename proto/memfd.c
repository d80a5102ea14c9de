// Memory that a client shares with the daemon.
#include "proto/memfd.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

int memfd_make(uint64_t size, struct error *error)
{
    int memfd = memfd_create("kiln", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memfd < 0 || ftruncate(memfd, (off_t)size) < 0 ||
        fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot make %" PRIu64 " bytes of shared memory", size);
        if (memfd >= 0) {
            close(memfd);
        }
        return -1;
    }
    return memfd;
}

enum status memfd_check(int memfd, uint64_t size, struct error *error)
{
    // If the client frees a huge page with fallocate, touching it again may raise SIGBUS.
    struct statfs system;
    int seals = fcntl(memfd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(memfd, &system) != 0 ||
        system.f_type == HUGETLBFS_MAGIC) {
        return error_set(
            error, STATUS_INVALID,
            "shared memory must be a memfd of ordinary pages that is sealed with F_SEAL_SHRINK");
    }
    struct stat file;
    if (fstat(memfd, &file) != 0 || (uint64_t)file.st_size < size) {
        return error_set(error, STATUS_INVALID,
                         "the shared memory is shorter than the %" PRIu64 " bytes that it needs",
                         size);
    }
    return STATUS_OK;
}
