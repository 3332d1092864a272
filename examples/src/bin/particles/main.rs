//! Fireworks. A compute pass lists the sparks that are alight, and an indirect draw draws that many.

use rhi_core::{Blend, BufferUsage, Color, ComputePipelineDesc, Indirect, Topology};

/// As many as the shader's rockets have in all.
const SPARKS: u32 = 6 * 256 * 32;
const WORKGROUP: u32 = 64;

fn main() -> std::process::ExitCode {
    examples::run(|app| {
        let device = app.gpu.device();
        let shader = device.shader(include_str!("particles.wgsl"))?;
        let simulate = device.compute_pipeline(&ComputePipelineDesc::new(&shader))?;
        let program = app.gpu.program_from(&shader).topology(Topology::TriangleStrip(None)).blend(Blend::ADD);

        let sparks =
            device.buffer(BufferUsage::STORAGE, shader.reflection().layout_of("Spark")?.size() * u64::from(SPARKS))?;
        let arguments = device.buffer(BufferUsage::STORAGE | BufferUsage::INDIRECT, 16)?;
        let outputs = simulate.group(1).bind("alight", &sparks).bind("arguments", &arguments).build()?;
        let mut view = program.uniforms("view")?;

        app.each_flat_frame(move |frame, screen| {
            view.set("time", screen.time)?.set("aspect", screen.aspect_ratio())?;
            let encoder = frame.encoder();
            // Four corners, and no instance yet.
            encoder.write_buffer(&arguments, 0, &[4u32, 0, 0, 0])?;
            encoder.compute().pipeline(&simulate).uniforms(&view).group(&outputs).dispatch(SPARKS / WORKGROUP, 1, 1);

            let mut pass = frame.clear(screen, Color::rgb(0.002, 0.003, 0.01))?;
            pass.draw(&program, (&view, ("sparks", &sparks), Indirect::from(&arguments)))?;
            Ok(())
        })
    })
}
