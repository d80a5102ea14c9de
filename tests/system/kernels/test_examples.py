"""Runs each example's job file, and compares what it writes with the same sums in numpy.

The simulations are chaotic, so a frame is compared with one worked out from the frame before.
"""

import json
import shutil

import numpy as np
from harness import ROOT
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


def copy_example(kiln, name):
    shutil.copytree(ROOT / "examples" / name, kiln.folder, dirs_exist_ok=True)
    return json.loads((kiln.folder / "job.json").read_text())


def run_recording(kiln, job, resource, frames):
    """Returns what the job prints, and the resource's floats at the start and after each frame."""
    job.setdefault("setup", []).append({"read": resource, "to": "start.npy"})
    job["steps"].append({"read": resource, "to": "state-{frame}.npy"})
    printed = kiln("job", kiln.put("job.json", json.dumps(job)), "--frames", frames)
    paths = [kiln.folder / "start.npy", *sorted(kiln.folder.glob("state-*.npy"))]
    assert len(paths) == frames + 1
    return printed, np.array([np.load(path) for path in paths], np.float64)


def colours_of(path):
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGB")) / 255


def smoothstep(low, high, value):
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def lerp(start, end, share):
    return start + np.subtract(end, start) * share[..., None]


def test_depth(kiln):
    job = copy_example(kiln, "depth")
    job["finish"] = [{"read": "Depth", "to": "depth.npy"}]
    kiln("job", kiln.put("job.json", json.dumps(job)))
    depth, positions = kiln.take("depth.npy"), kiln.take("positions.npy")

    y, x = np.mgrid[:240, :320]
    rays = np.dstack([(x - 159.5) / 280, (y - 119.5) / 280, np.ones(x.shape)])
    assert_allclose(positions, rays * depth[..., None], rtol=1e-5)

    wall, floor = abs(positions[..., 2] - 5), abs(positions[..., 1] - 1)
    ball = abs(norm(positions - [0.3, 0.4, 3], axis=2) - 0.6)
    on_surface = np.array([wall, floor, ball]) < 1e-4
    assert on_surface.any(axis=0).all()
    assert on_surface.sum(axis=(1, 2)).min() > 5000


def test_paint(kiln):
    copy_example(kiln, "paint")
    kiln("job", "job.json")

    y, x = (np.mgrid[:512, :512] + 0.5) / 256 - 1
    radius = np.hypot(x, y)
    bent = radius * (1 + 0.18 * np.cos(7 * np.arctan2(y, x) + 3 * radius))
    palette = 0.5 + 0.5 * np.cos(2 * np.pi * (3 * bent[..., None] + [0, 0.12, 0.28]))
    expected = lerp(palette, 0, smoothstep(0.6, 1.2, bent))
    assert_allclose(colours_of(kiln.folder / "rosette.png"), expected, atol=1 / 255)


def test_spheres(kiln):
    job = copy_example(kiln, "spheres")
    kiln("job", "job.json")

    x, z = np.meshgrid(*[np.linspace(-5, 5, 256)] * 2)
    plane = np.dstack([x, np.zeros(x.shape), z])
    expected = np.array([0.1, 0.1, 0.12])
    for sphere in job["resources"]["Spheres"]["values"]:
        gap = norm(plane - sphere["centre"], axis=2) - sphere["radius"]
        expected = lerp(sphere["colour"], expected, smoothstep(0, 1, gap))
    assert_allclose(kiln.take("colours.npy"), expected.reshape(-1, 3), atol=1e-5)
    assert_allclose(colours_of(kiln.folder / "plane.png"), expected, atol=1 / 255)


def test_trigonometry(kiln):
    copy_example(kiln, "trigonometry")
    kiln("job", "job.json")

    angles = kiln.take("angles.npy").astype(np.float64)
    assert angles.shape == (10000,)
    assert np.ptp(angles) > 6
    expected = sum(np.sin(term * angles) / term for term in (1, 3, 5))
    assert_allclose(kiln.take("structured.npy"), expected, atol=2e-5)
    assert_allclose(kiln.take("raw.npy"), expected, atol=2e-5)


def test_ripple(kiln):
    copy_example(kiln, "ripple")
    kiln("job", "job.json")

    paths = sorted(kiln.folder.glob("vertices-*.npy"))
    assert len(paths) == 20
    x, z = np.meshgrid(*[(np.arange(128) - 63.5) * 0.08] * 2)
    radius = np.hypot(x - 1.5, z + 1)
    for frame, path in enumerate(paths):
        time = frame * 0.1
        wave = 0.3 * np.sin(x + time) * np.cos(z + time)
        ring = np.sin(2 * np.pi * np.maximum(2.5 * time - radius, 0) / 0.8)
        height = wave + 0.25 * ring * np.exp(-0.35 * radius)
        assert_allclose(np.load(path), np.dstack([x, height, z]), atol=2e-5)


def test_agents(kiln):
    job = copy_example(kiln, "agents")
    printed, states = run_recording(kiln, job, "Agents", 60)

    hits = []
    for frame in range(60):
        position, home, speed = np.split(states[frame], [2, 4], axis=1)
        moved = states[frame + 1, :, :2]
        angle = 0.8 * frame * 0.02
        to_player = 4 * np.array([np.cos(angle), np.sin(angle)]) - position
        gap = norm(to_player, axis=1, keepdims=True)
        # Rounding decides for an agent at the very edge of its reach.
        went_home = (moved == home).all(axis=1, keepdims=True)
        hit = np.where(abs(gap - 0.5) < 1e-4, went_home, gap <= 0.5)
        expected = np.where(hit, home, position + to_player / gap * speed * 0.02)
        assert_allclose(moved, expected, atol=1e-5)
        hits.append(hit.sum())
    assert max(hits) > 20
    assert_array_equal([int(word) for word in printed.split()], np.cumsum(hits))


BALL_CENTRE, BALL_RADIUS = np.array([0.03, 0.7, -0.05]), 0.5
SPRINGS = {400000: [(1, 0), (0, 1)], 8000: [(1, 1), (1, -1)], 3000: [(2, 0), (0, 2)]}


def step_cloth(position, velocity, step=0.0007):
    outward = position - BALL_CENTRE
    distance = norm(outward, axis=2, keepdims=True)
    sunk = np.maximum(BALL_RADIUS + 0.02 - distance, 0)
    drag = 3 + np.minimum(100000 * sunk, 0.5 / step)
    force = [0, -9.81, 0] + 100000 * sunk * outward / distance - drag * velocity
    for stiffness, offsets in SPRINGS.items():
        for offset in offsets:
            near = tuple(slice(max(-shift, 0), 48 - max(shift, 0)) for shift in offset)
            far = tuple(slice(max(shift, 0), 48 - max(-shift, 0)) for shift in offset)
            span = position[far] - position[near]
            length = norm(span, axis=2, keepdims=True)
            along = span / length
            parting = ((velocity[far] - velocity[near]) * along).sum(axis=2, keepdims=True)
            pull = (stiffness * (length - norm(offset) * 1.6 / 47) + 20 * parting) * along
            force[near] += pull
            force[far] -= pull
    velocity = velocity + force * step
    return position + velocity * step, velocity


def test_cloth(kiln):
    job = copy_example(kiln, "cloth")
    _, states = run_recording(kiln, job, "Cloth", 31)
    positions, velocities = np.split(states.reshape(-1, 48, 48, 6), 2, axis=3)

    for frame in (0, 10, 20, 30):
        position, velocity = positions[frame], velocities[frame]
        for _ in range(24):
            position, velocity = step_cloth(position, velocity)
        assert_allclose(positions[frame + 1], position, atol=2e-5)
        assert_allclose(velocities[frame + 1], velocity, atol=5e-3)
    assert BALL_RADIUS < norm(positions[-1] - BALL_CENTRE, axis=2).min() < BALL_RADIUS + 0.02
    assert positions[-1, ..., 1].min() < BALL_CENTRE[1] + 0.1

    # Only the cloth is more red than blue, and it hides the ball wherever it is in front.
    picture = colours_of(max(kiln.folder.glob("cloth-*.png")))[::-1]
    drawn = picture[..., 0] > picture[..., 2]
    to_view = np.array([[0.8, 0, -0.6], [-0.168, 0.96, -0.224], [0.576, 0.28, 0.768]])
    view = (positions[-1] - [0, 0.75, 0]) @ to_view.T
    pixels = ((view[..., :2] / 2.3 + 0.5) * 768).astype(int)
    in_front = (positions[-1] - BALL_CENTRE) @ to_view[2] > 0
    x, y = pixels[1:-1, 1:-1][in_front[1:-1, 1:-1]].T
    assert drawn[y, x].mean() > 0.97
    covered = np.argwhere(drawn)[:, ::-1]
    assert_allclose(covered.min(axis=0), pixels.min(axis=(0, 1)), atol=4)
    assert_allclose(covered.max(axis=0), pixels.max(axis=(0, 1)), atol=4)


TANK, RADIUS, REST_DENSITY = [640, 400], 10, 3.4


def pairs_within(reach, points, particles):
    """Compares every point with every particle, so that it shares no mistake with the grid."""
    found = []
    for start in range(0, len(points), 256):
        block = points[start : start + 256]
        squares = (block**2).sum(1)[:, None] + (particles**2).sum(1) - 2 * block @ particles.T
        found.append(np.argwhere(squares < reach**2) + np.array([start, 0]))
    return np.concatenate(found).T


def closeness_of(offsets):
    return np.maximum(1 - norm(offsets, axis=1) / RADIUS, 0)


def step_liquid(position, velocity, pairs, step=0.0016):
    one, other = pairs
    away = position[one] - position[other]
    closeness = closeness_of(away)
    pressure = 100000 * np.maximum(np.bincount(one, closeness**2) - REST_DENSITY, -0.12)
    near = 15000 * np.bincount(one, closeness**3)
    push = (pressure[one] + pressure[other] + (near[one] + near[other]) * closeness) / 2
    push /= np.maximum(norm(away, axis=1), 1e-9)
    pulls = (push[:, None] * away + 12 * (velocity[other] - velocity[one])) * closeness[:, None]
    acceleration = np.column_stack([np.bincount(one, pull) for pull in pulls.T])
    acceleration += [0, -600] + 40000 * (np.clip(position, 0, TANK) - position)
    velocity = velocity + acceleration * step
    return position + velocity * step, velocity


def paint_liquid(spots, position, velocity):
    spot, particle = pairs_within(RADIUS, spots, position)
    weight = closeness_of(spots[spot] - position[particle]) ** 2
    density = np.bincount(spot, weight, len(spots))
    momentum = [np.bincount(spot, weight * part, len(spots)) for part in velocity[particle].T]
    speed = norm(momentum, axis=0) / np.maximum(density, 0.5)
    liquid = lerp([0.03, 0.27, 0.62], [0.15, 0.7, 0.9], np.minimum(speed / 700, 1))
    liquid = lerp([0.92, 0.98, 1], liquid, smoothstep(0, REST_DENSITY / 2, density))
    return lerp([0.04, 0.05, 0.09], liquid, smoothstep(0.35, 0.5, density))


def test_liquid(kiln):
    job = copy_example(kiln, "liquid")
    _, states = run_recording(kiln, job, "Particles", 31)
    positions, velocities = np.split(states, 2, axis=2)

    for frame in (0, 15, 30):
        position, velocity = positions[frame], velocities[frame]
        pairs = pairs_within(4 * RADIUS, position, position)
        for _ in range(10):
            position, velocity = step_liquid(position, velocity, pairs)
        assert_allclose(positions[frame + 1], position, atol=0.003)
        assert_allclose(velocities[frame + 1], velocity, atol=0.3)
    assert positions[0, :, 0].max() < 230
    assert positions[-1, :, 0].max() > 320
    assert_allclose(positions, np.clip(positions, 0, TANK), atol=RADIUS)

    x, y = np.random.default_rng(1).integers(0, TANK, (8000, 2)).T
    picture = colours_of(max(kiln.folder.glob("liquid-*.png")))[::-1]
    expected = paint_liquid(np.column_stack([x, y]) + 0.5, positions[-1], velocities[-1])
    assert_allclose(picture[y, x], expected, atol=1 / 255)
