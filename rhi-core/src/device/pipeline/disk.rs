//! The driver's compiled code, kept in a file from one run to the next.
//!
//! Drivers trust this data, and some crash on a damaged copy. So a file is a header that names all
//! that the data depends on, then its length and checksum, and any difference discards it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::Result;
use crate::device::Device;
use crate::device::gpu::{Gpu, fresh_id};
use crate::error::error;

/// Drivers only add to their data, so a cache that passes this size starts again.
const MOST_BYTES: usize = 256 << 20;

pub(crate) struct DiskCache {
    path: PathBuf,
    header: Vec<u8>,
    /// The [`summary`] of what the file holds.
    saved: Mutex<Option<[u8; 16]>>,
}

/// Equal in every run. Should a later Rust change the hash, caches are only made again.
fn checksum(data: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(data);
    hasher.finish()
}

/// The length and checksum of `data`.
fn summary(data: &[u8]) -> [u8; 16] {
    let mut summary = [0; 16];
    summary[..8].copy_from_slice(&(data.len() as u64).to_le_bytes());
    summary[8..].copy_from_slice(&checksum(data).to_le_bytes());
    summary
}

impl DiskCache {
    /// Starts the backend's cache, if it has one, with the file in `folder` if that is sound.
    pub fn open(gpu: &Gpu, folder: &Path) -> Result<Option<Self>> {
        let Some(key) = &gpu.properties.pipeline_cache_key else { return Ok(None) };
        let (adapter, version) = (&gpu.properties.adapter, env!("CARGO_PKG_VERSION"));
        let header =
            format!("rhi pipelines {version}\n{}\n{adapter:?}\n{key:?}\n", std::env::consts::ARCH).into_bytes();
        // Each adapter has a file of its own, which a new driver replaces.
        let name = format!("{}-{:016x}.pipelines", adapter.backend, checksum(adapter.name.as_bytes()));
        let path = std::path::absolute(folder.join(&name)).unwrap_or_else(|_| folder.join(name));

        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|file| file.take(MOST_BYTES as u64).read_to_end(&mut bytes));
        let parts = read.ok().and_then(|_| bytes.strip_prefix(&*header)?.split_first_chunk::<16>());
        let sound = parts.filter(|(stated, data)| **stated == summary(data));
        let data = sound.map_or(&[][..], |(_, data)| data);
        // SAFETY: no pipeline exists yet, and the data is empty or is unchanged from under this key.
        unsafe { gpu.backend.open_pipeline_cache(data) }?;
        Ok(Some(Self { path, header, saved: Mutex::new(sound.map(|(stated, _)| *stated)) }))
    }

    pub fn save(&self, gpu: &Gpu) -> Result<()> {
        let mut saved = self.saved.lock();
        let data = gpu.backend.pipeline_cache_data()?;
        let summary = summary(&data);
        if *saved != Some(summary) {
            self.replace(&[&self.header, &summary, &data]).map_err(|cause| {
                error!(Io, "save pipeline cache", "{} cannot be written: {cause}.", self.path.display();
                    "Give `Options::pipeline_cache` a folder that the program can write to.")
            })?;
            *saved = Some(summary);
        }
        Ok(())
    }

    /// Replaces the file in one step, so that another process reads the old one or the new one.
    fn replace(&self, parts: &[&[u8]]) -> io::Result<()> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let partial = self.path.with_extension(format!("{}-{}.partial", std::process::id(), fresh_id()));
        let mut file = File::create_new(&partial)?;
        let written = parts.iter().try_for_each(|part| file.write_all(part));
        drop(file);
        written.and_then(|()| fs::rename(&partial, &self.path)).inspect_err(|_| _ = fs::remove_file(&partial))
    }
}

impl Device {
    /// Writes the [disk cache](crate::Options::pipeline_cache) now, if there is one and it has
    /// changed. Closing the device does so too, but can only log a failure.
    pub fn save_pipeline_cache(&self) -> Result<()> {
        self.0.disk_cache.as_ref().map_or(Ok(()), |cache| cache.save(self.gpu()))
    }
}
