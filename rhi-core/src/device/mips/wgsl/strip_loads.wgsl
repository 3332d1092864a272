// An invocation's texels of level 1, from loads. Below an odd side, each shares a row with the next.

fn row(corner: vec3u, y: u32, shares: vec3f) -> vec4f {
    let left = load(corner + vec3u(0, y, 0));
    let middle = load(corner + vec3u(1, y, 0));
    if EVEN >= 1 { return blend_pair(left, middle); }
    return blend(left, middle, load(corner + vec3u(2, y, 0)), shares);
}

struct Descent {
    texel: vec4f,
    next_row: vec4f,
}

// Texel `index` of the strip, whose first row is at hand.
fn descend(top: vec2u, tile: Tile, index: u32, first_row: vec4f) -> Descent {
    let corner = vec3u(2 * top, tile.layer);
    let across = weights(top.x, tile.size.x);
    let second_row = row(corner, 2 * index + 1, across);
    let next_row = row(corner, 2 * index + 2, across);
    if EVEN >= 1 { return Descent(blend_pair(first_row, second_row), next_row); }
    return Descent(blend(first_row, second_row, next_row, weights(top.y + index, tile.size.y)), next_row);
}

fn strip(top: vec2u, tile: Tile) -> Strip {
    let a = descend(top, tile, 0, row(vec3u(2 * top, tile.layer), 0, weights(top.x, tile.size.x)));
    let b = descend(top, tile, 1, a.next_row);
    let c = descend(top, tile, 2, b.next_row);
    let d = descend(top, tile, 3, c.next_row);
    return Strip(a.texel, b.texel, c.texel, d.texel, descend(top, tile, 4, d.next_row).texel);
}
