// Socket calls that carry a descriptor.
#include "proto/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

static ssize_t send_parts(int socket, const struct iovec *parts, size_t part_count, int descriptor,
                          int flags)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts, .msg_iovlen = part_count};
    union control control = {.space = {0}};
    if (descriptor >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL | flags));
}

ssize_t socket_send(int socket, const struct iovec *parts, size_t part_count, int descriptor)
{
    return send_parts(socket, parts, part_count, descriptor, 0);
}

bool socket_hand_over(int socket, int descriptor)
{
    return send_parts(socket, &(struct iovec){&(char){0}, 1}, 1, descriptor, MSG_DONTWAIT) == 1;
}

ssize_t socket_receive(int socket, void *data, size_t size, int *descriptor)
{
    union control control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){data, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        // No padding, where a second descriptor would fit: the kernel closes what it cannot
        // deliver.
        .msg_controllen = CMSG_LEN(sizeof *descriptor),
    };
    *descriptor = -1;
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (received < 0) {
        return received;
    }
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        memcpy(descriptor, CMSG_DATA(header), sizeof *descriptor);
    }
    if (message.msg_flags & MSG_CTRUNC && *descriptor < 0) {
        *descriptor = SOCKET_DESCRIPTOR_LOST;
    } else if (message.msg_flags & MSG_CTRUNC) {
        close(*descriptor);
        *descriptor = -1;
        errno = EPROTO;
        return -1;
    }
    return received;
}
