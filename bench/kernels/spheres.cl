// A ray tracer: structs, helper functions, and rays that end after different numbers of bounces.
// cpu: 256x256 16x8 in:f32:96 out:f32:65536 24
// gpu: 4096x4096 16x8 in:f32:96 out:f32:16777216 24
// chaotic
#define ARGS global float4 *spheres, global float *picture, int count
typedef struct {
    float3 origin, direction;
} ray;
kernel void setup(ARGS) {
    int i = get_global_id(0);
    if (get_global_id(1) == 0 && i < count)
        spheres[i] = spheres[i] * (float4)(8, 8, 4, 0.6f) + (float4)(-4, -4, 6, 0.5f);
}
float distance_to(float4 sphere, const ray *r) {
    float3 to_centre = sphere.xyz - r->origin;
    float along = dot(to_centre, r->direction);
    float half_chord2 = sphere.w * sphere.w - dot(to_centre, to_centre) + along * along;
    if (half_chord2 < 0) return INFINITY;
    float distance = along - sqrt(half_chord2);
    return distance > 0.01f ? distance : INFINITY;
}
kernel void run(ARGS) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    ray r = {(float3)0, normalize((float3)((float)x / width - 0.5f, (float)y / height - 0.5f, 1))};
    float light = 0, share = 1;
    for (int bounce = 0; bounce < 4; bounce++) {
        float nearest = INFINITY;
        int hit = 0;
        for (int i = 0; i < count; i++) {
            float distance = distance_to(spheres[i], &r);
            if (distance < nearest) {
                nearest = distance;
                hit = i;
            }
        }
        if (nearest == INFINITY) break;
        r.origin += nearest * r.direction;
        float3 normal = normalize(r.origin - spheres[hit].xyz);
        light += share * (0.2f + fmax(dot(normal, (float3)(0.48f, 0.6f, -0.64f)), 0));
        r.direction -= 2 * dot(r.direction, normal) * normal;
        share *= 0.3f;
    }
    picture[y * width + x] = light + 0.1f * share;
}
