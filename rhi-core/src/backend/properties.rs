//! What a backend tells the core about itself, once.

use crate::{AdapterInfo, Features, Format, FormatCaps, Limits, NumberKind};

/// All that is constant about an open device. Each optional part of [`Backend`](super::Backend)
/// and [`Commands`](super::Commands) that it can name is off until its field is set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The adapter that was opened.
    pub adapter: AdapterInfo,
    /// The features that are enabled.
    pub features: Features,
    /// The adapter's limits.
    pub limits: Limits,
    /// Whether the API underneath is as safe as WebGPU: it places its own barriers, zeroes new resources
    /// and checks indirect arguments. The core then does none of that, save for a browser's draws, and never calls
    /// [`Commands::barrier`](super::Commands::barrier) or [`Commands::seek`](super::Commands::seek).
    pub managed: bool,
    /// The most bytes that [`Commands::update_buffer`](super::Commands::update_buffer) takes, or 0
    /// if staging and a copy are no slower.
    pub max_inline_write: u32,
    /// The most bytes in a write that is faster to copy from [`Memory::Stream`](super::Memory::Stream)
    /// than from [`Memory::Upload`](super::Memory::Upload), or 0 if none is. The padding of rows counts.
    pub max_stream_write: u32,
    /// From this size on, a buffer made as [`Memory::Upload`](super::Memory::Upload) or as
    /// [`Memory::Readback`](super::Memory::Readback) can be either in each submission. The core then
    /// reuses one as the other, which spares a backend for which they are slow to make.
    pub two_way_staging_from: Option<u64>,
    /// The nanoseconds in one tick of a timestamp.
    pub timestamp_period: f64,
    /// Whether it has a second queue for [`Backend::copy_aside`](super::Backend::copy_aside).
    pub transfer_queue: bool,
    /// Names all that the driver's [cache of compiled pipelines](super::Backend::open_pipeline_cache)
    /// depends on, such as its version. `None` if there is no such cache.
    pub pipeline_cache_key: Option<String>,
    /// In the order of [`Format::ALL`].
    formats: Box<[FormatCaps]>,
}

impl Properties {
    /// A device that is not managed and has no optional part. `caps` says what a format can do, and
    /// is asked only about those whose [features](Format::required_features) are enabled.
    /// What WebGPU has no way to ask for, such as filtering depth, is left out of its answers.
    pub fn new(adapter: AdapterInfo, features: Features, limits: Limits, caps: impl Fn(Format) -> FormatCaps) -> Self {
        let offered = |&format: &Format| {
            if features.contains(format.required_features()) {
                usable(format, caps(format))
            } else {
                FormatCaps::empty()
            }
        };
        Self {
            adapter,
            features,
            limits,
            managed: false,
            max_inline_write: 0,
            max_stream_write: 0,
            two_way_staging_from: None,
            timestamp_period: 1.0,
            transfer_queue: false,
            pipeline_cache_key: None,
            formats: Format::ALL.iter().map(offered).collect(),
        }
    }

    /// What `format` can do here. Empty if there are no such textures.
    #[inline]
    pub fn format_caps(&self, format: Format) -> FormatCaps {
        self.formats[format as usize]
    }

    /// Takes from each format whatever `allowed` does not give for it.
    pub fn narrow_formats(&mut self, allowed: impl Fn(Format) -> FormatCaps) {
        for (caps, &format) in self.formats.iter_mut().zip(Format::ALL) {
            *caps &= allowed(format);
        }
    }
}

/// The part of a driver's `caps` that means something for `format` in WebGPU.
fn usable(format: Format, mut caps: FormatCaps) -> FormatCaps {
    if !format.is_color() || format.kind() != NumberKind::Float {
        caps -= FormatCaps::FILTER | FormatCaps::BLEND | FormatCaps::RESOLVE;
    }
    let dependents = [
        (FormatCaps::RENDER, FormatCaps::BLEND | FormatCaps::MULTISAMPLE),
        (FormatCaps::MULTISAMPLE, FormatCaps::RESOLVE),
        (FormatCaps::STORAGE, FormatCaps::STORAGE_READ_WRITE),
    ];
    dependents.into_iter().fold(caps, |caps, (needed, others)| if caps.contains(needed) { caps } else { caps - others })
}
