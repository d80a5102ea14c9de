"""Reports from printf, the sanitizer and the profiler, and calls of single HLSL functions."""
