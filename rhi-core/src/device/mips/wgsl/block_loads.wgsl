// An invocation's 2x2 texels of level 1, from 4x4 of the source, or 5x5 where a side is odd.

struct Pair {
    left: vec4f,
    right: vec4f,
}

fn load_at(at: vec3u, x: u32, y: u32) -> vec4f {
    return load(at + vec3u(x, y, 0));
}

fn square(at: vec3u, x: u32, y: u32) -> vec4f {
    return blend_square(load_at(at, x, y), load_at(at, x + 1, y), load_at(at, x, y + 1), load_at(at, x + 1, y + 1));
}

fn pair(at: vec3u, y: u32, left: vec3f, right: vec3f) -> Pair {
    let middle = load_at(at, 2, y);
    return Pair(
        blend(load_at(at, 0, y), load_at(at, 1, y), middle, left),
        blend(middle, load_at(at, 3, y), load_at(at, 4, y), right),
    );
}

fn block(first: vec2u, tile: Tile) -> Block {
    let at = vec3u(2 * first, tile.layer);
    if !ODD { return Block(square(at, 0, 0), square(at, 2, 0), square(at, 0, 2), square(at, 2, 2)); }
    let left = weights(first.x, tile.size.x);
    let right = weights(first.x + 1, tile.size.x);
    let top = weights(first.y, tile.size.y);
    let bottom = weights(first.y + 1, tile.size.y);
    let a = pair(at, 0, left, right);
    let b = pair(at, 1, left, right);
    let c = pair(at, 2, left, right);
    let d = pair(at, 3, left, right);
    let e = pair(at, 4, left, right);
    return Block(
        blend(a.left, b.left, c.left, top),
        blend(a.right, b.right, c.right, top),
        blend(c.left, d.left, e.left, bottom),
        blend(c.right, d.right, e.right, bottom),
    );
}
