//! Finding adapters and opening one.

use rhi_core::backend::Backend;
use rhi_core::{AdapterInfo, AdapterKind, Device, Error, Options, Result, Rule};

use crate::device::Gpu;
use crate::faults::Faults;
use crate::{capabilities, instance};

/// Opens a device on the adapter that `options` choose.
///
/// ```
/// let device = rhi_wgpu::open(&rhi_wgpu::Options::default())?;
/// # Ok::<(), rhi_wgpu::Error>(())
/// ```
#[cfg(not(target_family = "wasm"))]
pub fn open(options: &Options) -> Result<Device> {
    pollster::block_on(open_async(options))
}

/// Opens a device without blocking, as a browser requires.
pub async fn open_async(options: &Options) -> Result<Device> {
    Device::new(backend_async(options).await?, options)
}

/// Lists the adapters, with those of OpenGL last.
///
/// A GPU appears once for each API that drives it. The name of an OpenGL adapter ends in
/// `(OpenGL)`, so `Options::default().adapter("opengl")` chooses it. It gives some wrong results,
/// so it is opened only when the options or `WGPU_BACKEND` name OpenGL.
#[cfg(not(target_family = "wasm"))]
pub fn adapters() -> Result<Vec<AdapterInfo>> {
    pollster::block_on(adapters_async())
}

/// Lists the adapters without blocking. A browser offers at most one.
pub async fn adapters_async() -> Result<Vec<AdapterInfo>> {
    Ok(enumerate(&Options::default(), |_| false).await.infos)
}

/// Opens the bare backend on the adapter that `options` choose, for a program that wraps it before
/// making a device of it.
#[cfg(not(target_family = "wasm"))]
pub fn backend(options: &Options) -> Result<Box<dyn Backend>> {
    pollster::block_on(backend_async(options))
}

/// Opens the bare backend without blocking.
pub async fn backend_async(options: &Options) -> Result<Box<dyn Backend>> {
    let opengl = names_opengl(options);
    let Found { mut infos, mut adapters } = enumerate(options, |infos| !opengl || options.choose(infos).is_ok()).await;
    if cfg!(target_family = "wasm") && infos.is_empty() {
        let fix = "Use a current browser with WebGPU turned on, and serve the page over HTTPS or from localhost.";
        return Err(Error::new(Rule::NoAdapter, "open", "this browser offers no WebGPU adapter.", fix));
    }
    let chosen = options.choose(&infos).map_err(|error| if opengl { error } else { mention_opengl(error) })?;
    let ((instance, adapter), info) = (adapters.swap_remove(chosen), infos.swap_remove(chosen));

    let desc = wgpu::DeviceDescriptor {
        required_features: adapter.features() & capabilities::wanted_features(),
        required_limits: adapter.limits(),
        // By default blocks reach 256 MiB, not 64, and the driver stalls every thread while it clears a new one.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) = request_device(&adapter, &desc).await.map_err(|error| {
        let problem = format!("{} did not open: {error}.", info.name);
        Error::new(Rule::Driver, "open", problem, "Update its driver, or choose another adapter.")
    })?;
    let faults = Faults::watch(&device);
    Ok(Box::new(Gpu::new(instance, adapter, info, device, queue, faults)?))
}

/// Whether the user has asked for OpenGL, which is never a default or a fallback.
fn names_opengl(options: &Options) -> bool {
    options.adapter.as_ref().is_some_and(|text| text.to_lowercase().contains("opengl"))
        || wgpu::Backends::from_env().is_some_and(|backends| backends.contains(wgpu::Backends::GL))
}

fn mention_opengl(error: Error) -> Error {
    if !wgpu::Instance::enabled_backend_features().contains(wgpu::Backends::GL) {
        return error;
    }
    let fix = format!(
        "{} OpenGL gives some wrong results, so it is tried only with `Options::adapter(\"opengl\")` or \
         `WGPU_BACKEND=gl`.",
        error.fix()
    );
    Error::new(error.rule(), error.subject(), error.problem(), fix)
}

async fn request_device(
    adapter: &wgpu::Adapter,
    desc: &wgpu::DeviceDescriptor<'_>,
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
    if let Some(opened) = crate::standard_layout::open(adapter, desc) {
        return opened;
    }
    adapter.request_device(desc).await.map_err(|error| error.to_string())
}

/// The adapters of the primary APIs, and then those of OpenGL unless `enough` says that there is no
/// need. Looking for OpenGL is slow.
async fn enumerate(options: &Options, enough: impl Fn(&[AdapterInfo]) -> bool) -> Found {
    let mut found = Found::default();
    // wgpu panics on a target for which it has no API.
    let allowed = wgpu::Backends::all().with_env() & wgpu::Instance::enabled_backend_features();
    for backends in [wgpu::Backends::PRIMARY & allowed, wgpu::Backends::GL & allowed] {
        if backends.is_empty() || (backends == wgpu::Backends::GL && enough(&found.infos)) {
            continue;
        }
        let instance = instance::new(backends, options);
        for adapter in instance.enumerate_adapters(backends).await {
            found.infos.push(describe(&adapter));
            found.adapters.push((instance.clone(), adapter));
        }
    }
    found
}

#[derive(Default)]
struct Found {
    infos: Vec<AdapterInfo>,
    adapters: Vec<(wgpu::Instance, wgpu::Adapter)>,
}

pub(crate) fn describe(adapter: &wgpu::Adapter) -> AdapterInfo {
    let info = adapter.get_info();
    let api = match info.backend {
        wgpu::Backend::Vulkan => "Vulkan",
        wgpu::Backend::Metal => "Metal",
        wgpu::Backend::Dx12 => "Direct3D 12",
        wgpu::Backend::Gl => "OpenGL",
        wgpu::Backend::BrowserWebGpu => "WebGPU",
        wgpu::Backend::Noop => "no API",
    };
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    };
    let name = match info.backend {
        // Drivers give the same name under OpenGL as under the API that is preferred to it.
        wgpu::Backend::Gl => format!("{} ({api})", info.name),
        // Browsers may withhold the name.
        _ if info.name.is_empty() => api.to_owned(),
        _ => info.name,
    };
    let driver: Vec<&str> = [api, &info.driver, &info.driver_info].into_iter().filter(|s| !s.is_empty()).collect();
    AdapterInfo::new("wgpu", name, kind, driver.join(", "))
}
