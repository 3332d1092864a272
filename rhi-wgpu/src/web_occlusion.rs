//! Occlusion queries in a browser.
//!
//! wgpu 31 leaves a render pass's set of occlusion queries out of what it tells the browser, and has
//! no way to reach the browser's encoder. So the set travels as the timestamps of an empty compute
//! pass, where it would otherwise be an error, and a wrapper around this device's encoders moves it
//! to the render pass that follows.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(inline_js = r#"
export function wrap_encoders(device) {
  const create = device.createCommandEncoder.bind(device);
  device.createCommandEncoder = (descriptor) => {
    const encoder = create(descriptor);
    const [compute, render] = [encoder.beginComputePass.bind(encoder), encoder.beginRenderPass.bind(encoder)];
    let announced;
    encoder.beginComputePass = (pass) => {
      if (pass?.timestampWrites?.querySet.type !== "occlusion") return compute(pass);
      announced = pass.timestampWrites.querySet;
      return compute();
    };
    encoder.beginRenderPass = (pass) => {
      const whole = announced ? { ...pass, occlusionQuerySet: announced } : pass;
      announced = undefined;
      return render(whole);
    };
    return encoder;
  };
}"#)]
extern "C" {
    fn wrap_encoders(device: &JsValue);
}

/// Makes the encoders of `device` understand [`announce`].
pub(crate) fn prepare(device: &wgpu::Device) {
    if let Some(device) = device.as_webgpu() {
        wrap_encoders(device);
    }
}

/// Gives `query_set` to the next render pass of `encoder`.
pub(crate) fn announce(encoder: &mut wgpu::CommandEncoder, query_set: &wgpu::QuerySet) {
    let writes = wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: None,
        end_of_pass_write_index: None,
    };
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) });
}
