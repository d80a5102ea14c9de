// The loop of `kiln view`. One thread runs a frame, answers the page or reloads, each to its end,
// so the page only ever sees whole frames.
#include "client/cli/view/viewer.h"

#include <math.h>
#include <signal.h>

#include "client/cli/support/clock.h"
#include "client/cli/view/server.h"

// A new event has the middle priority, so frames wait until the page has been served.
enum {
    PRIORITIES = 3,
    FRAME_PRIORITY = 2,
};

// Longer delays each reload; shorter may load twice for one "save all".
static const struct timeval settling = {.tv_usec = 60000};

enum event_kind {
    EVENT_FRAME,
    EVENT_FILES,
    EVENT_RELOAD,
    EVENT_INTERRUPT,
    EVENT_TERMINATE,
    EVENTS,
};

struct viewer {
    struct scene *scene;
    struct event_base *loop;
    struct event *events[EVENTS];
    double due; // when the next frame is, in seconds
};

static bool is_running(const struct scene *scene)
{
    return scene->has_frames && !scene->is_paused && !scene->has_failed;
}

static void on_frame(evutil_socket_t descriptor, short what, void *user)
{
    (void)descriptor, (void)what;
    struct viewer *viewer = user;
    // A late frame is not made up for.
    viewer->due = fmax(viewer->due + 1 / viewer->scene->rate, clock_seconds());
    if (is_running(viewer->scene)) {
        scene_advance(viewer->scene);
    }
}

static void on_files(evutil_socket_t descriptor, short what, void *user)
{
    (void)descriptor, (void)what;
    struct viewer *viewer = user;
    if (watch_take(&viewer->scene->watch)) {
        event_add(viewer->events[EVENT_RELOAD], &settling);
    }
}

static void on_reload(evutil_socket_t descriptor, short what, void *user)
{
    (void)descriptor, (void)what;
    scene_load(((struct viewer *)user)->scene, true);
}

static void on_signal(evutil_socket_t number, short what, void *user)
{
    (void)number, (void)what;
    event_base_loopbreak(((struct viewer *)user)->loop);
}

static bool add_events(struct viewer *viewer)
{
    struct event_base *loop = viewer->loop;
    struct event **events = viewer->events;
    events[EVENT_FRAME] = evtimer_new(loop, on_frame, viewer);
    events[EVENT_RELOAD] = evtimer_new(loop, on_reload, viewer);
    events[EVENT_FILES] =
        event_new(loop, viewer->scene->watch.descriptor, EV_READ | EV_PERSIST, on_files, viewer);
    events[EVENT_INTERRUPT] = evsignal_new(loop, SIGINT, on_signal, viewer);
    events[EVENT_TERMINATE] = evsignal_new(loop, SIGTERM, on_signal, viewer);
    for (enum event_kind kind = 0; kind < EVENTS; kind++) {
        bool is_timer = kind == EVENT_FRAME || kind == EVENT_RELOAD;
        if (!events[kind] || (!is_timer && event_add(events[kind], NULL) != 0)) {
            return false;
        }
    }
    return event_priority_set(events[EVENT_FRAME], FRAME_PRIORITY) == 0;
}

// A scene that is not running has no timer, and so uses no CPU.
static void schedule_frame(struct viewer *viewer)
{
    struct event *timer = viewer->events[EVENT_FRAME];
    if (is_running(viewer->scene) && !evtimer_pending(timer, NULL)) {
        double seconds;
        double fraction = modf(fmin(fmax(viewer->due - clock_seconds(), 0), INT_MAX), &seconds);
        event_add(timer, &(struct timeval){(time_t)seconds, (suseconds_t)(fraction * 1e6)});
    }
}

enum status viewer_run(struct scene *scene, const char *address)
{
    struct error *error = &scene->call->error;
    struct viewer viewer = {scene, event_base_new(), .due = clock_seconds()};
    struct server server = {0};
    if (!viewer.loop || event_base_priority_init(viewer.loop, PRIORITIES) != 0 ||
        !add_events(&viewer)) {
        error_errno(error, STATUS_SYSTEM, "cannot start an event loop");
    } else if (server_open(&server, viewer.loop, scene, address) == STATUS_OK) {
        do {
            schedule_frame(&viewer);
        } while (event_base_loop(viewer.loop, EVLOOP_ONCE) == 0 &&
                 !event_base_got_break(viewer.loop));
    }
    server_close(&server);
    for (size_t i = 0; i < EVENTS; i++) {
        if (viewer.events[i]) {
            event_free(viewer.events[i]);
        }
    }
    if (viewer.loop) {
        event_base_free(viewer.loop);
    }
    return error->status;
}
