// The core's own dispatches. Offsets count words from the start of their binding.

struct Input {
    // Each entry point names these three.
    header: array<u32, 3>,
    items: array<u32>,
}

@group(0) @binding(0) var<storage, read> input: Input;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read> counters: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;

// A run of draws that are checked alike. `checks.rs` has the same fields.
struct Run {
    first_thread: u32,
    draws: u32,
    words: u32,
    source: u32,
    output: u32,
    most_elements: u32,
    most_instances: u32,
    counter: u32,
    earlier_draws: u32,
}

const RUN_WORDS = 9u;
const NO_COUNTER = 0xffffffffu;

fn run_at(index: u32) -> Run {
    let at = index * RUN_WORDS;
    return Run(
        input.items[at], input.items[at + 1], input.items[at + 2], input.items[at + 3], input.items[at + 4],
        input.items[at + 5], input.items[at + 6], input.items[at + 7], input.items[at + 8],
    );
}

fn fits(first: u32, count: u32, most: u32) -> bool {
    return first <= most && count <= most - first;
}

// Copies one draw's arguments, or zeroes them if they are out of range or past the count.
@compute @workgroup_size(64)
fn check_draws(@builtin(global_invocation_id) id: vec3u) {
    let threads = input.header[0];
    let runs = input.header[1];
    let has_first_instance = input.header[2] != 0;
    if id.x >= threads {
        return;
    }
    var found = 0u;
    for (var step = 1u << firstLeadingBit(runs); step != 0; step >>= 1) {
        if found + step < runs && input.items[(found + step) * RUN_WORDS] <= id.x {
            found += step;
        }
    }
    let run = run_at(found);
    let draw = id.x - run.first_thread;

    var wanted = run.draws;
    if run.counter != NO_COUNTER {
        wanted = min(wanted, max(counters[run.counter], run.earlier_draws) - run.earlier_draws);
        if draw == 0 {
            output[run.output + run.draws * run.words] = wanted;
        }
    }
    let at = run.source + draw * run.words;
    let first_instance = source[at + run.words - 1];
    let valid = draw < wanted
        && fits(source[at + 2], source[at], run.most_elements)
        && fits(first_instance, source[at + 1], run.most_instances)
        && (has_first_instance || first_instance == 0);
    for (var word = 0u; word < run.words; word++) {
        output[run.output + draw * run.words + word] = select(0, source[at + word], valid);
    }
}

// Copies a dispatch's counts, or zeroes them if any is past the limit.
@compute @workgroup_size(1)
fn check_dispatch() {
    let at = input.header[0];
    let most = input.header[1];
    let counts = vec3(source[at], source[at + 1], source[at + 2]);
    let checked = select(vec3u(), counts, all(counts <= vec3(most)));
    output[0] = checked.x;
    output[1] = checked.y;
    output[2] = checked.z;
}

// Sets a result to 1 if its native query, of 64 bits, saw any sample. Each item names a result.
@compute @workgroup_size(64)
fn mark_visible(@builtin(global_invocation_id) id: vec3u) {
    let queries = input.header[0];
    let first_result = input.header[1];
    if id.x < queries && (source[2 * id.x] | source[2 * id.x + 1]) != 0 {
        output[first_result + input.items[id.x]] = 1;
    }
}
