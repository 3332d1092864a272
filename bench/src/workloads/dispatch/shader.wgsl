struct Counter {
    value: u32,
    step: u32,
}

@group(0) @binding(0) var<storage, read_write> counter: Counter;

@compute @workgroup_size(1)
fn compute() {
    counter.value += counter.step;
}
