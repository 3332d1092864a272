// An invocation's 2x2 texels of level 1, each from one bilinear tap on the corner that its four
// source texels share. Both sides of the source are even.

fn block(first: vec2u, tile: Tile) -> Block {
    let step = 1 / vec2f(tile.size);
    let near = vec2f(2 * first + 1) * step;
    let far = vec2f(2 * first + 3) * step;
    return Block(
        tap(near, tile.layer),
        tap(vec2f(far.x, near.y), tile.layer),
        tap(vec2f(near.x, far.y), tile.layer),
        tap(far, tile.layer),
    );
}
