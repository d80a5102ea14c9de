// Confines a compiler process with resource limits and a seccomp filter.
#include "server/compile/sandbox.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/array.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

enum status sandbox_limit_resources(unsigned seconds, struct error *error)
{
    const struct {
        int resource;
        rlim_t most;
    } limits[] = {
        {RLIMIT_CPU, seconds},
        {RLIMIT_CORE, 0},
#ifndef __SANITIZE_ADDRESS__ // which reserves terabytes of addresses
        {RLIMIT_AS, (rlim_t)2 << 30},
#endif
    };
    // Undo the supervisor's signal mask and handlers, so that the alarm ends this process.
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(seconds);

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit old;
        if (getrlimit(limits[i].resource, &old) != 0) {
            return error_errno(error, STATUS_SYSTEM, "the compiler cannot read its limits");
        }
        rlim_t most = old.rlim_cur < limits[i].most ? old.rlim_cur : limits[i].most;
        if (setrlimit(limits[i].resource, &(struct rlimit){most, most}) != 0) {
            return error_errno(error, STATUS_SYSTEM, "the compiler cannot limit itself");
        }
    }
    return STATUS_OK;
}

// Returns 0, or a negated errno.
static int allow_calls(scmp_filter_ctx filter, int socket)
{
    const struct scmp_arg_cmp not_executable = SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0);
    const struct scmp_arg_cmp on_socket = SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)socket);
    const struct scmp_arg_cmp on_log = SCMP_A0(SCMP_CMP_EQ, STDERR_FILENO);
    const struct scmp_arg_cmp on_itself = SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid());
    const struct {
        int number;
        const struct scmp_arg_cmp *condition;
    } calls[] = {
        {SCMP_SYS(brk)},
        {SCMP_SYS(mmap), &not_executable},
        {SCMP_SYS(mprotect), &not_executable},
        {SCMP_SYS(mremap)},
        {SCMP_SYS(munmap)},
        {SCMP_SYS(madvise)},
        {SCMP_SYS(futex)},
        {SCMP_SYS(clock_gettime)},
        {SCMP_SYS(getrandom)},

        {SCMP_SYS(recvfrom), &on_socket},
        {SCMP_SYS(sendto), &on_socket},
        {SCMP_SYS(sendmsg), &on_socket},
        {SCMP_SYS(write), &on_log},
        {SCMP_SYS(writev), &on_log},

        // What it takes to exit, to abort, and to go on after being stopped.
        {SCMP_SYS(exit_group)},
        {SCMP_SYS(getpid)},
        {SCMP_SYS(gettid)},
        {SCMP_SYS(tgkill), &on_itself},
        {SCMP_SYS(rt_sigreturn)},
        {SCMP_SYS(restart_syscall)},
        {SCMP_SYS(sigaltstack)}, // AddressSanitizer asks before any call that does not return
    };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(calls) && result == 0; i++) {
        result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, calls[i].number,
                                        calls[i].condition != NULL, calls[i].condition);
    }
    return result;
}

// A call fails rather than kills, since C libraries try calls that they can do without.
enum status sandbox_enter(int socket, struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? allow_calls(filter, socket) : -ENOMEM;
    if (result == 0) {
        result = seccomp_load(filter); // which also sets no_new_privs
    }
    seccomp_release(filter);
    if (result != 0) {
        errno = -result;
        return error_errno(error, STATUS_SYSTEM, "the compiler cannot enter its seccomp sandbox");
    }
    return STATUS_OK;
}
