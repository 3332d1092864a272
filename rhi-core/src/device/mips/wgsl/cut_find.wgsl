// Finds each level's cut. The source is a view of all the levels.

const BINS = 256u;

struct Tally {
    bins: array<atomic<u32>, BINS>,
    covered: atomic<u32>,
}

@group(0) @binding(8) var<storage, read_write> cuts: Cuts;
@group(0) @binding(9) var<storage, read_write> tallies: array<Tally>;

var<workgroup> own: Tally;

fn size_at(level: u32) -> vec3u {
    return max(extent() >> vec3u(level), vec3u(1));
}

// The bin of a texel in this round, or BINS if an earlier round has decided it.
fn bin_of(ranked: vec2u, cut: Cut) -> u32 {
    if cut.round == 0 { return ranked.x; }
    let rest = ranked.y >> (32 - 8 * cut.round);
    return select(BINS, rest & 255, ranked.x == cut.alpha && rest >> 8 == cut.scatter);
}

fn tally(slot: u32, group: vec3u, invocation: u32) {
    let size = size_at(group.y);
    let cut = cuts.slots[slot];
    let end = min((group.x + 1) * RUN, size.x * size.y * size.z);
    var covered = 0u;
    for (var index = group.x * RUN + invocation; index < end; index += BINS) {
        let row = index / size.x;
        let alpha = fetch(vec3u(index % size.x, row % size.y, row / size.y + group.z), group.y).a;
        covered += u32(alpha >= cuts.threshold);
        let bin = bin_of(rank(alpha, index), cut);
        if bin < BINS { atomicAdd(&own.bins[bin], 1u); }
    }
    if covered != 0 { atomicAdd(&own.covered, covered); }
    workgroupBarrier();
    let count = atomicLoad(&own.bins[invocation]);
    if count != 0 { atomicAdd(&tallies[slot].bins[invocation], count); }
    if invocation == 0 { atomicAdd(&tallies[slot].covered, atomicLoad(&own.covered)); }
}

@compute @workgroup_size(BINS)
fn measure(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    tally(slot_of(group.z, 0) - 1, group, invocation);
}

@compute @workgroup_size(BINS)
fn count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    tally(slot_of(group.z, group.y), group, invocation);
}

@compute @workgroup_size(BINS)
fn pick(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    let slot = slot_of(group.z, group.y);
    atomicStore(&own.bins[invocation], atomicExchange(&tallies[slot].bins[invocation], 0u));
    workgroupBarrier();
    if invocation != 0 { return; }

    var cut = cuts.slots[slot];
    if cut.round == 0 {
        let size = size_at(group.y);
        let texels = size.x * size.y * size.z;
        let coverage = f32(atomicLoad(&tallies[slot_of(group.z, 0) - 1].covered)) / f32(cuts.source_texels);
        cut.wanted = min(u32(coverage * f32(texels) + 0.5), texels);
        cut.right_already = u32(cut.wanted == atomicLoad(&tallies[slot].covered));
    }
    var bin = BINS - 1;
    for (; bin > 0; bin--) {
        let count = atomicLoad(&own.bins[bin]);
        if count >= max(cut.wanted, 1) { break; }
        cut.wanted -= count;
    }
    if cut.round == 0 { cut.alpha = bin; } else { cut.scatter = (cut.scatter << 8) | bin; }
    cut.round++;
    cuts.slots[slot] = cut;
}
