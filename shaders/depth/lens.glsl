// OpenCV's camera model. A ray is (x/z, y/z), and a pixel's centre has whole coordinates.

struct Lens {
    vec2 focal_length;
    vec2 centre;
    float k1, k2, p1, p2, k3, k4, k5, k6;
    uvec2 size;
    float reach; // the longest ray for which the model holds
    uint distorts;
};

vec3 transformed(vec4 rows[3], vec4 point)
{
    return vec3(dot(rows[0], point), dot(rows[1], point), dot(rows[2], point));
}

vec2 distort(Lens lens, vec2 ray, out mat2 jacobian)
{
    float r2 = dot(ray, ray);
    float above = 1 + r2 * (lens.k1 + r2 * (lens.k2 + r2 * lens.k3));
    float below = 1 + r2 * (lens.k4 + r2 * (lens.k5 + r2 * lens.k6));
    float radial = above / below;
    float slope = (lens.k1 + r2 * (2 * lens.k2 + 3 * r2 * lens.k3) -
                   radial * (lens.k4 + r2 * (2 * lens.k5 + 3 * r2 * lens.k6))) /
                  below;
    vec2 tilt = vec2(lens.p2, lens.p1);
    float gain = radial + 2 * dot(tilt, ray);
    jacobian = mat2(gain) + 2 * (outerProduct(ray, slope * ray + tilt) + outerProduct(tilt, ray));
    return gain * ray + r2 * tilt;
}

// Where a point in the camera's frame lands, with the image's corner at 0. Returns false if the
// point is behind the camera or beyond the model's reach; it may still be outside the image.
bool project(Lens lens, vec3 point, out vec2 place)
{
    vec2 ray = point.xy / point.z;
    mat2 unused;
    place = (lens.distorts != 0 ? distort(lens, ray, unused) : ray) * lens.focal_length +
            lens.centre + 0.5;
    return point.z > 0 && length(ray) <= lens.reach;
}

bool is_in_image(Lens lens, vec2 place)
{
    return all(greaterThanEqual(place, vec2(0))) && all(lessThan(place, vec2(lens.size)));
}

uint pixel_at(Lens lens, vec2 place)
{
    return uint(place.y) * lens.size.x + uint(place.x);
}

// The ray that a pixel would have without distortion.
vec2 pinhole_ray(Lens lens, uint pixel)
{
    return (vec2(pixel % lens.size.x, pixel / lens.size.x) - lens.centre) / lens.focal_length;
}
