// What the seeds include.
#pragma once
#ifndef OTHER
#define OTHER /* a comment */ 1
#include <other.hlsl>
#endif
