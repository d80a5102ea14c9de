// The value of a setting that is on, off, or left to the daemon.
#pragma once

enum when {
    WHEN_AUTO,
    WHEN_ALWAYS,
    WHEN_NEVER
};
