// Up to six levels in one dispatch. Level 0 is the source.
//
// Each invocation makes a block of 2x2 texels of level 1 and one texel of level 2. The later levels
// pass through workgroup memory, unrounded. There are no loops, since naga would bound them.
//
// A texel below an odd side needs one texel more than its own two. So where a level within the
// dispatch is odd, a tile lacks what its last row or column of the last level needs. The tiles then
// overlap by that much, and each writes only the texels that it owns.

const AREA = SIDE * SIDE;

struct Block {
    top_left: vec4f,
    top_right: vec4f,
    bottom_left: vec4f,
    bottom_right: vec4f,
}

struct Tile {
    // The size of the source.
    size: vec2u,
    // Its first texel of level 1, and the first that it does not own.
    start: vec2u,
    end: vec2u,
    layer: u32,
}

// First a plane of AREA for each corner of the blocks. Then the even levels lie in the first plane,
// and the odd ones in the second.
var<workgroup> held: array<vec4f, 4 * AREA>;

fn size_at(size: vec2u, level: u32) -> vec2u {
    return max(size >> vec2u(level), vec2u(1));
}

fn tile_of(group: vec3u) -> Tile {
    let size = extent().xy;
    let first = size_at(size, 1);
    // The side in level 1 of a texel of the last level.
    let last_texel = vec2u(1u << (LEVELS - 1));
    var stride = vec2u(2 * SIDE);
    if ODD { stride -= select(vec2u(), last_texel, ((first & (last_texel - 1)) != vec2u()) & (first > stride)); }
    let start = group.xy * stride;
    let is_last = start + stride >= size_at(size, LEVELS) * last_texel;
    return Tile(size, start, select(start + stride, vec2u(1u << 31), is_last), group.z);
}

fn put(tile: Tile, level: u32, local: vec2u, value: vec4f) {
    let at = (tile.start >> vec2u(level - 1)) + local;
    if all(at < min(size_at(tile.size, level), tile.end >> vec2u(level - 1))) {
        store(level, vec3u(at, tile.layer), finished(value));
    }
}

// The weights across and down for a texel of `level`.
fn weights_at(tile: Tile, level: u32, local: vec2u) -> mat2x3f {
    let at = (tile.start >> vec2u(level - 1)) + local;
    let above = size_at(tile.size, level - 1);
    return mat2x3f(weights(at.x, above.x), weights(at.y, above.y));
}

// Stores a texel of level 1 from the block that holds it.
fn put_shared(tile: Tile, local: vec2u) {
    let plane = 3 - (local.x & 1) - 2 * (local.y & 1);
    put(tile, 1, local, held[plane * AREA + (local.y >> 1) * SIDE + (local.x >> 1)]);
}

fn second_level(tile: Tile, local: vec2u, own: Block) -> vec4f {
    if !ODD { return blend_square(own.top_left, own.top_right, own.bottom_left, own.bottom_right); }
    let next = min(local + 1, vec2u(SIDE - 1));
    let right = local.y * SIDE + next.x;
    let below = next.y * SIDE + local.x;
    let shares = weights_at(tile, 2, local);
    return blend(
        blend(own.top_left, own.top_right, held[3 * AREA + right], shares[0]),
        blend(own.bottom_left, own.bottom_right, held[AREA + right], shares[0]),
        blend(held[3 * AREA + below], held[2 * AREA + below], held[3 * AREA + next.y * SIDE + next.x], shares[0]),
        shares[1],
    );
}

fn held_row(at: u32, third: u32, shares: vec3f) -> vec4f {
    return blend(held[at], held[at + 1], held[at + third], shares);
}

// Makes level 3 or a later one, on the first invocations.
fn later_level(tile: Tile, level: u32, index: u32) {
    workgroupBarrier();
    let bits = countTrailingZeros(SIDE) + 2 - level;
    let side = 1u << bits;
    if index >= side * side { return; }
    let local = vec2u(index & (side - 1), index >> bits);
    let pitch = 2 * side;
    let at = ((level - 1) & 1) * AREA + 2 * (local.y * pitch + local.x);
    var value: vec4f;
    if ODD {
        let third = select(vec2u(2), vec2u(1), local + 1 == vec2u(side));
        let shares = weights_at(tile, level, local);
        value = blend(
            held_row(at, third.x, shares[0]),
            held_row(at + pitch, third.x, shares[0]),
            held_row(at + third.y * pitch, third.x, shares[0]),
            shares[1],
        );
    } else {
        value = blend_square(held[at], held[at + 1], held[at + pitch], held[at + pitch + 1]);
    }
    put(tile, level, local, value);
    if level < LEVELS { held[(level & 1) * AREA + index] = value; }
}

@compute @workgroup_size(SIDE, SIDE)
fn reduce(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) invocation: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    let tile = tile_of(group);
    let local = invocation.xy;
    let own = block(tile.start + 2 * local, tile);
    // Level 1 passes through workgroup memory too, so that neighbours store neighbouring texels.
    held[index] = own.bottom_right;
    held[AREA + index] = own.bottom_left;
    held[2 * AREA + index] = own.top_right;
    held[3 * AREA + index] = own.top_left;
    workgroupBarrier();
    put_shared(tile, local);
    put_shared(tile, local + vec2u(SIDE, 0));
    put_shared(tile, local + vec2u(0, SIDE));
    put_shared(tile, local + vec2u(SIDE, SIDE));
    workgroupBarrier();
    if LEVELS >= 2 {
        let value = second_level(tile, local, own);
        put(tile, 2, local, value);
        held[index] = value;
    }
    if LEVELS >= 3 { later_level(tile, 3, index); }
    if LEVELS >= 4 { later_level(tile, 4, index); }
    if LEVELS >= 5 { later_level(tile, 5, index); }
    if LEVELS >= 6 { later_level(tile, 6, index); }
}
