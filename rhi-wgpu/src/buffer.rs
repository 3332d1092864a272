//! Buffers, and the host's side of them.
//!
//! WebGPU lets either the host or the GPU have a buffer, never both. Upload and readback buffers
//! are unmapped for each submission and mapped again behind it. A mappable buffer cannot be bound,
//! so a stream is host memory beside a GPU buffer, and is uploaded at submit.
//!
//! Natively the core never gets a pointer into one of wgpu's mappings, for the reasons that
//! `pinned.rs` gives. On Vulkan it gets pinned memory, and on the other APIs a copy.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rhi_core::backend::{BufferInfo, Memory, RawBuffer};
use rhi_core::{BufferUsage, Result};

use crate::convert;
use crate::device::Context;
use crate::faults::{out_of_memory, refused};

/// Upload buffers may lie across the bus, where each of the atomic operations between two
/// writes waits for the first to arrive. A stream gathers them on the host, at the cost of a copy.
pub(crate) const MAX_STREAM_WRITE: u32 = 256;

pub(crate) struct Buffer {
    pub raw: wgpu::Buffer,
    host: Host,
    /// Whether other code may hold it too.
    shared: AtomicBool,
}

enum Host {
    None,
    Mapped(wgpu::MapMode, Box<Mutex<Mapping>>),
    Stream(HostBytes),
    #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
    Pinned(std::sync::Arc<crate::pinned::Pinned>),
}

struct Mapping {
    /// How many bytes are mapped or about to be, or 0 while the buffer is unmapped.
    len: u64,
    /// The pointer that the core holds, and the view that keeps it valid. In a browser the view is
    /// a copy, which is written back when it is dropped.
    lent: Option<(NonNull<u8>, View)>,
    /// Where there is one, the core works on this copy, and no view outlives a call.
    copy: Option<HostBytes>,
}

#[expect(dead_code, reason = "a view is held only to be dropped")]
enum View {
    Read(wgpu::BufferView),
    Write(wgpu::BufferViewMut),
    Copied,
}

// SAFETY: the pointer is only handed on, and its memory belongs to no thread.
unsafe impl Send for Mapping {}

/// The usage of a buffer that can be bound.
pub(crate) fn usage(usage: BufferUsage) -> wgpu::BufferUsages {
    use wgpu::BufferUsages as Usages;

    let mut bound = Usages::COPY_SRC | Usages::COPY_DST;
    bound.set(Usages::VERTEX, usage.contains(BufferUsage::VERTEX));
    bound.set(Usages::INDEX, usage.contains(BufferUsage::INDEX));
    bound.set(Usages::UNIFORM, usage.contains(BufferUsage::UNIFORM));
    bound.set(Usages::STORAGE, usage.contains(BufferUsage::STORAGE));
    bound.set(Usages::INDIRECT, usage.contains(BufferUsage::INDIRECT));
    bound.set(Usages::QUERY_RESOLVE, usage.contains(BufferUsage::STORAGE | BufferUsage::INDIRECT));
    bound
}

impl Buffer {
    pub fn new(context: &Context, info: &BufferInfo) -> Result<Self> {
        use wgpu::BufferUsages as Usages;

        #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
        if matches!(info.memory, Memory::Upload | Memory::Readback) {
            let usage = match info.memory {
                _ if info.size >= crate::pinned::TWO_WAY_FROM => Usages::COPY_SRC | Usages::COPY_DST,
                Memory::Upload => Usages::COPY_SRC,
                _ => Usages::COPY_DST,
            };
            let label = convert::label(info.label);
            let desc = wgpu::BufferDescriptor { label, size: info.size, usage, mapped_at_creation: false };
            if let Some((raw, pinned)) = crate::pinned::Pinned::new(context, &desc)? {
                return Ok(Self { raw, host: Host::Pinned(pinned), shared: false.into() });
            }
        }
        let bound = usage(info.usage);
        let host_bytes = || HostBytes::new(info.size).ok_or_else(|| out_of_memory("buffer", info.label));
        // In a browser a view is itself a copy, in a vector that nothing else frees.
        let copied = cfg!(not(target_family = "wasm"));
        let mapped = |mode, len| {
            let copy = copied.then(host_bytes).transpose()?;
            Result::<_>::Ok(Host::Mapped(mode, Box::new(Mutex::new(Mapping { len, lent: None, copy }))))
        };
        let (usage, host) = match info.memory {
            Memory::Device => (bound, Host::None),
            Memory::Upload => (Usages::MAP_WRITE | Usages::COPY_SRC, mapped(wgpu::MapMode::Write, info.size)?),
            Memory::Readback => (Usages::MAP_READ | Usages::COPY_DST, mapped(wgpu::MapMode::Read, 0)?),
            Memory::Stream => (bound, Host::Stream(host_bytes()?)),
        };
        let desc = wgpu::BufferDescriptor {
            label: convert::label(info.label),
            size: info.size,
            usage,
            mapped_at_creation: info.memory == Memory::Upload,
        };
        let raw = context.faults.catch("buffer", info.label, || context.device.create_buffer(&desc))?;
        Ok(Self { raw, host, shared: false.into() })
    }

    /// Wraps a buffer of other code's.
    pub fn shared(raw: wgpu::Buffer) -> Self {
        Self { raw, host: Host::None, shared: true.into() }
    }

    /// Natively the handle's word is the address of wgpu's own object, for the core to prefetch.
    pub fn into_handle(self) -> RawBuffer {
        // SAFETY: only the address is taken.
        #[cfg(not(target_family = "wasm"))]
        let word =
            unsafe { self.raw.as_core() }.map_or(0, |core| std::sync::Arc::as_ptr(&core).expose_provenance() as u64);
        #[cfg(target_family = "wasm")]
        let word = 0;
        RawBuffer::new(word, self)
    }

    /// Gives other code a reference of its own.
    pub fn share(&self) -> wgpu::Buffer {
        self.shared.store(true, Relaxed);
        self.raw.clone()
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    #[inline]
    pub unsafe fn of<'a>(handle: RawBuffer) -> &'a Self {
        // SAFETY: this backend's buffer handles hold this type.
        unsafe { handle.data() }
    }

    pub fn is_mappable(&self) -> bool {
        matches!(self.host, Host::Mapped(..))
    }

    /// Whether the host reads what the GPU writes to it, with no mapping in between.
    pub fn is_read_in_place(&self) -> bool {
        !matches!(self.host, Host::None | Host::Mapped(..) | Host::Stream(_))
    }

    /// The host's memory, valid until [`Self::hand_to_gpu`] or [`Self::destroy`].
    pub fn pointer(&self) -> Result<NonNull<u8>> {
        let (mode, mut mapping) = match &self.host {
            Host::None => return Err(refused("map", "", "the buffer has no host memory.")),
            Host::Stream(bytes) => return Ok(bytes.start),
            #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
            Host::Pinned(pinned) => return Ok(pinned.start),
            Host::Mapped(mode, mapping) => (mode, mapping.lock()),
        };
        if let Some((pointer, _)) = mapping.lent {
            return Ok(pointer);
        }
        let lent = match (mode, &mapping.copy) {
            (wgpu::MapMode::Write, Some(copy)) => Ok((copy.start, View::Copied)),
            (wgpu::MapMode::Read, Some(copy)) => self.raw.get_mapped_range(..mapping.len).map(|view| {
                // SAFETY: the copy is as long as the buffer, and the core holds no pointer to it.
                unsafe { copy.start.copy_from_nonoverlapping(NonNull::from(&*view).cast(), view.len()) };
                (copy.start, View::Copied)
            }),
            (wgpu::MapMode::Read, None) => {
                self.raw.get_mapped_range(..mapping.len).map(|view| (NonNull::from(&*view).cast(), View::Read(view)))
            }
            (wgpu::MapMode::Write, None) => self
                .raw
                .get_mapped_range_mut(..mapping.len)
                .map(|mut view| (view.slice(..).as_raw_element_ptr(), View::Write(view))),
        };
        Ok(mapping.lent.insert(lent.map_err(|error| refused("map", "", error))?).0)
    }

    /// Lets the next submission use the buffer, and see the first `len` bytes that the host wrote.
    ///
    /// # Safety
    /// Nothing uses the buffer's pointer from here on, and `len` is within the buffer.
    pub unsafe fn hand_to_gpu(&self, queue: &wgpu::Queue, len: u64) -> Result<()> {
        // SAFETY: the bytes are in range and initialised, and nothing writes to them now.
        let written = |bytes: &HostBytes| unsafe { std::slice::from_raw_parts(bytes.start.as_ptr(), len as usize) };
        match &self.host {
            Host::None => {}
            // Submitting makes the host's writes to coherent memory visible.
            #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
            Host::Pinned(_) => {}
            Host::Stream(bytes) => queue.write_buffer(&self.raw, 0, written(bytes)),
            Host::Mapped(mode, mapping) => {
                let mut mapping = mapping.lock();
                // wgpu cannot unmap a buffer under a view.
                mapping.lent = None;
                if let (wgpu::MapMode::Write, Some(copy)) = (mode, &mapping.copy) {
                    let view = self.raw.get_mapped_range_mut(..len);
                    view.map_err(|error| refused("submit", "", error))?.copy_from_slice(written(copy));
                }
                if std::mem::take(&mut mapping.len) > 0 {
                    self.raw.unmap();
                }
            }
        }
        Ok(())
    }

    /// Maps a mappable buffer once the GPU is done with it: all of it to write, or `len` bytes to read.
    pub fn map_again(&self, len: u64, done: impl FnOnce(Result<(), wgpu::BufferAsyncError>) + Send + 'static) {
        if let Host::Mapped(mode, mapping) = &self.host {
            let len = if *mode == wgpu::MapMode::Write { self.raw.size() } else { len };
            mapping.lock().len = len;
            self.raw.map_async(*mode, ..len, done);
        }
    }

    /// Frees the memory now, though stale bind groups may still refer to the buffer, unless it is shared.
    pub fn destroy(self) {
        drop(self.host);
        if !self.shared.into_inner() {
            self.raw.destroy();
        }
    }
}

/// Zeroed host memory that is reached only through raw pointers.
struct HostBytes {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its allocation, and the core orders all access to the bytes.
unsafe impl Send for HostBytes {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostBytes {}

impl HostBytes {
    fn new(size: u64) -> Option<Self> {
        let layout = Layout::from_size_align(usize::try_from(size).ok()?.max(1), 16).ok()?;
        // SAFETY: the layout is not empty.
        NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).map(|start| Self { start, layout })
    }
}

impl Drop for HostBytes {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
