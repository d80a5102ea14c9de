// From linear light to what a picture stores.

// Rolls the highlights off, and encodes for a display.
vec3 display_encode(vec3 light)
{
    return pow(1 - exp(-1.5 * max(light, 1e-6)), vec3(1 / 2.2));
}
