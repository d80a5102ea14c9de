// What the cloth's simulation and its picture share.

struct Particle {
    float3 position;
    float3 velocity;
};

StructuredBuffer<Particle> Cloth;

int resolution; // particles along a side
float3 ballCentre;
float ballRadius;

bool OnCloth(int2 knot)
{
    return all(knot >= 0) && all(knot < resolution);
}

int IndexOf(int2 knot)
{
    return knot.y * resolution + knot.x;
}
