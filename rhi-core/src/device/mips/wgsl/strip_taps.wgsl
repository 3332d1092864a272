// An invocation's texels of level 1, each from one bilinear tap on the corner that its four source
// texels share. Both sides of the source are even.

fn tapped(top: vec2u, tile: Tile, index: u32) -> vec4f {
    return tap(vec2f(2 * top + vec2u(1, 2 * index + 1)) * (1 / vec2f(tile.size)), tile.layer);
}

fn strip(top: vec2u, tile: Tile) -> Strip {
    return Strip(tapped(top, tile, 0), tapped(top, tile, 1), tapped(top, tile, 2), tapped(top, tile, 3), tapped(top, tile, 4));
}
