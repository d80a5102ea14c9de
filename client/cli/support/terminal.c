// Takes over the terminal, and puts it back however the process ends.
#include "client/cli/support/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "proto/array.h"

enum {
    USUAL_ROWS = 24
};

// The alternate screen, with no cursor and no wrapping of lines.
static const char enter[] = "\033[?1049h\033[?25l\033[?7l";
static const char leave[] = "\033[?7h\033[?25h\033[?1049l";
static const char erase[] = "\033[H\033[J";

static pthread_t drawing_thread;
static struct termios usual_mode;
static bool has_keyboard;

// This is safe in a signal handler.
void terminal_close(void)
{
    TEMP_FAILURE_RETRY(write(STDOUT_FILENO, leave, sizeof leave - 1));
    if (has_keyboard) {
        tcsetattr(STDIN_FILENO, TCSANOW, &usual_mode);
    }
}

static void on_signal(int number)
{
    (void)number;
    terminal_close();
    _exit(0);
}

static void *await_quit(void *unused)
{
    unsigned char key;
    while (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &key, 1)) == 1) {
        if (tolower(key) == 'q') {
            pthread_kill(drawing_thread, SIGINT);
        }
    }
    return unused;
}

static enum status take_keyboard(struct error *error)
{
    struct termios mode = usual_mode;
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VSUSP] = _POSIX_VDISABLE; // Ctrl-Z would leave the shell on our screen
    pthread_t thread;
    drawing_thread = pthread_self();
    if ((errno = pthread_create(&thread, NULL, await_quit, NULL))) {
        return error_errno(error, STATUS_SYSTEM, "cannot start a thread");
    }
    pthread_detach(thread);
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    return STATUS_OK;
}

enum status terminal_open(struct error *error)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    static char picture[1 << 16]; // written at once, it does not flicker
    has_keyboard = tcgetattr(STDIN_FILENO, &usual_mode) == 0;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    if (has_keyboard && take_keyboard(error)) {
        return error->status;
    }
    setvbuf(stdout, picture, _IOFBF, sizeof picture);
    fputs(enter, stdout);
    fflush(stdout);
    return STATUS_OK;
}

unsigned terminal_begin(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    fputs(erase, stdout);
    return size.ws_row ? size.ws_row : USUAL_ROWS;
}
