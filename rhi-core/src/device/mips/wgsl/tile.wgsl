// Up to six levels in one dispatch. Level 0 is the source, and the first EVEN levels halve it exactly.
//
// Each invocation makes a strip of four texels down level 1, and blends them down to two. So
// neighbouring invocations read and write neighbouring texels, which is more than twice as fast as
// giving each a square. In a small texture, where only the latency counts, a STRIP is one texel. The
// later levels pass through workgroup memory, unrounded. There are no loops, since naga would bound them.
//
// A texel below an odd side needs one texel more than its own two. So where a level within the
// dispatch is odd, a tile lacks what its last row or column of the last level needs. The tiles then
// overlap by that much, and each writes only the texels that it owns.

const STRIP = TILE.x * TILE.y / INVOCATIONS;
const AREA = TILE.x * TILE.y / 4;

// The fifth texel is the first of the strip below, for an odd level 1. Compilers drop those that go unused.
alias Strip = array<vec4f, 5>;

struct Tile {
    // The size of the source.
    size: vec2u,
    // In level 1: its first texel, the first that it does not own, and the first that it does not need.
    start: vec2u,
    end: vec2u,
    reach: vec2u,
    layer: u32,
}

// The even levels lie in the first AREA, and the odd ones after it. Strips of four halve level 1's height.
var<workgroup> held: array<vec4f, select(3u, 5u, STRIP == 1) * AREA>;

fn size_at(size: vec2u, level: u32) -> vec2u {
    return max(size >> vec2u(level), vec2u(1));
}

fn tile_of(group: vec3u) -> Tile {
    let size = extent().xy;
    let first = size_at(size, 1);
    // The side in level 1 of a texel of the last level.
    let last_texel = vec2u(1u << (LEVELS - 1));
    let overlap = select(vec2u(), first & (last_texel - 1), EVEN < LEVELS);
    let stride = TILE - select(vec2u(), last_texel, (overlap != vec2u()) & (first > TILE));
    let start = group.xy * stride;
    let is_last = start + stride >= size_at(size, LEVELS) * last_texel;
    return Tile(size, start, select(start + stride, vec2u(1u << 31), is_last), min(start + stride + overlap, first), group.z);
}

fn put(tile: Tile, level: u32, local: vec2u, value: vec4f) {
    let at = (tile.start >> vec2u(level - 1)) + local;
    if all(at < min(size_at(tile.size, level), tile.end >> vec2u(level - 1))) {
        store(level, vec3u(at, tile.layer), finished(value));
    }
}

// Blends what lies under a texel of `level` along one axis. `c` counts only below an odd side.
fn blend_along(axis: u32, tile: Tile, level: u32, local: vec2u, a: vec4f, b: vec4f, c: vec4f) -> vec4f {
    if level <= EVEN { return blend_pair(a, b); }
    let at = (tile.start >> vec2u(level - 1)) + local;
    return blend(a, b, c, weights(at[axis], size_at(tile.size, level - 1)[axis]));
}

fn first_level(tile: Tile, invocation: vec2u) {
    let top = invocation * vec2u(1, STRIP);
    if any(tile.start + top >= tile.reach) { return; }
    let texels = strip(tile.start + top, tile);
    put(tile, 1, top, texels[0]);
    if STRIP == 1 {
        if LEVELS >= 2 { held[AREA + top.y * TILE.x + top.x] = texels[0]; }
        return;
    }
    put(tile, 1, top + vec2u(0, 1), texels[1]);
    put(tile, 1, top + vec2u(0, 2), texels[2]);
    put(tile, 1, top + vec2u(0, 3), texels[3]);
    if LEVELS >= 2 {
        let upper = invocation * vec2u(1, 2);
        let at = AREA + upper.y * TILE.x + upper.x;
        held[at] = blend_along(1, tile, 2, upper, texels[0], texels[1], texels[2]);
        held[at + TILE.x] = blend_along(1, tile, 2, upper + vec2u(0, 1), texels[2], texels[3], texels[4]);
    }
}

// Blends across the row of the level above that starts at `held[at]`.
fn held_row(tile: Tile, level: u32, local: vec2u, at: u32) -> vec4f {
    let third = select(2u, 1u, local.x + 1 == TILE.x >> (level - 1));
    return blend_along(0, tile, level, local, held[at], held[at + 1], held[at + third]);
}

// Makes level 2 or a later one, on the first invocations.
fn later_level(tile: Tile, level: u32, index: u32) {
    workgroupBarrier();
    let sides = TILE >> vec2u(level - 1);
    if index >= sides.x * sides.y { return; }
    let local = vec2u(index & (sides.x - 1), index >> countTrailingZeros(sides.x));
    var value: vec4f;
    if level == 2 && STRIP == 4 {
        value = held_row(tile, level, local, AREA + 2 * index);
    } else {
        let pitch = 2 * sides.x;
        let at = ((level - 1) & 1) * AREA + 2 * (local.y * pitch + local.x);
        let third = select(2u, 1u, local.y + 1 == sides.y);
        let a = held_row(tile, level, local, at);
        let b = held_row(tile, level, local, at + pitch);
        value = blend_along(1, tile, level, local, a, b, held_row(tile, level, local, at + third * pitch));
    }
    put(tile, level, local, value);
    if level < LEVELS { held[(level & 1) * AREA + index] = value; }
}

@compute @workgroup_size(TILE.x, TILE.y / STRIP)
fn reduce(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) invocation: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    let tile = tile_of(group);
    first_level(tile, invocation.xy);
    if LEVELS >= 2 { later_level(tile, 2, index); }
    if LEVELS >= 3 { later_level(tile, 3, index); }
    if LEVELS >= 4 { later_level(tile, 4, index); }
    if LEVELS >= 5 { later_level(tile, 5, index); }
    if LEVELS >= 6 { later_level(tile, 6, index); }
}
