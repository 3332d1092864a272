//! Buffers, and ranges of them.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use bytemuck::NoUninit;

use super::gpu::{Gpu, within};
use super::group::Owner;
use super::lifetime::{Release, Shared};
use super::setup::MOST_BATCHED;
use super::statistics::Holder;
use super::{Device, handle_traits};
use crate::backend::{BufferInfo, Memory, RawBuffer};
use crate::error::{Subject, error, require};
use crate::hazard::{Access, Role, Span};
use crate::{BufferUsage, Error, Result};

/// Describes a buffer. A [`BufferUsage`] converts into one with no label.
#[derive(Clone, Copy, Debug)]
pub struct BufferDesc<'a> {
    pub(super) label: &'a str,
    usage: BufferUsage,
    holder: Holder,
}

impl<'a> BufferDesc<'a> {
    /// A buffer for `usage`, which may be empty if the buffer is only copied.
    pub fn new(usage: BufferUsage) -> Self {
        Self { label: "", usage, holder: Holder::Buffer }
    }

    /// Names it in errors and debuggers.
    pub fn label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Counts it as the device's memory, not the user's.
    pub(super) fn scratch(self) -> Self {
        Self { holder: Holder::Scratch, ..self }
    }
}

impl From<BufferUsage> for BufferDesc<'_> {
    fn from(usage: BufferUsage) -> Self {
        Self::new(usage)
    }
}

/// Bytes on the GPU. Clones are the same buffer.
#[derive(Clone)]
pub struct Buffer {
    pub(super) inner: Shared<BufferInner>,
    pub(super) owner: Arc<Owner>,
    pub(super) hot: HotBuffer,
}

/// What binding a buffer reads. It is copied into each handle, where it shares a cache line with
/// whatever the user keeps beside it, so binding follows no pointer.
#[derive(Clone, Copy)]
pub(crate) struct HotBuffer {
    pub raw: RawBuffer,
    pub size: u64,
    /// The device's id and the usage, so that one comparison checks both.
    tag: u64,
}

impl HotBuffer {
    #[inline]
    fn tag(device: u64, usage: BufferUsage) -> u64 {
        device << 8 | u64::from(usage.bits())
    }
}

handle_traits!(Buffer);

pub(crate) struct BufferInner {
    pub raw: RawBuffer,
    pub size: u64,
    pub device: u64,
    pub usage: BufferUsage,
    pub holder: Holder,
    pub id: u64,
    pub label: Box<str>,
}

impl BufferInner {
    /// The size of the native buffer.
    pub fn padded_size(&self) -> u64 {
        padded(self.size)
    }

    /// Whether a shader can write it, so that draws and dispatches must list it.
    #[inline]
    pub fn is_watched(&self) -> bool {
        self.usage.contains(BufferUsage::STORAGE)
    }

    #[inline]
    pub fn access(&self, range: Range<u64>, role: Role) -> Access {
        let holds_arguments = self.usage.contains(BufferUsage::INDIRECT);
        Access { resource: self.id, span: Span::bytes(range), role, holds_arguments }
    }
}

fn padded(size: u64) -> u64 {
    size.max(1).next_multiple_of(4)
}

impl Release for BufferInner {
    unsafe fn release(&mut self, gpu: &Gpu) {
        gpu.gauges.free(self.holder, &self.label, self.size);
        // SAFETY: the caller's promise.
        unsafe { gpu.destroy(self.raw) };
    }
}

impl Device {
    /// Makes a buffer of `size` zero bytes.
    pub fn buffer<'a>(&self, desc: impl Into<BufferDesc<'a>>, size: u64) -> Result<Buffer> {
        let buffer = self.unset_buffer(desc.into(), size)?;
        self.set_up_buffer(&buffer.inner, &[], 0)?;
        Ok(buffer)
    }

    /// Makes a buffer that holds `data`.
    pub fn buffer_from<'a, T: NoUninit>(&self, desc: impl Into<BufferDesc<'a>>, data: &[T]) -> Result<Buffer> {
        self.filled_buffer(desc.into(), bytemuck::cast_slice(data))
    }

    fn filled_buffer(&self, desc: BufferDesc, data: &[u8]) -> Result<Buffer> {
        let size = data.len() as u64;
        let buffer = self.unset_buffer(desc, size)?;
        if data.len() <= MOST_BATCHED {
            self.set_up_buffer(&buffer.inner, data, size)?;
        } else {
            self.set_up_buffer(&buffer.inner, &[], size)?;
            self.submit_write_buffer(&buffer, 0, data)?;
        }
        Ok(buffer)
    }

    /// A buffer that holds anything, so it must not reach a user before it is set up.
    pub(super) fn unset_buffer(&self, BufferDesc { label, usage, holder }: BufferDesc, size: u64) -> Result<Buffer> {
        let (gpu, subject) = (self.gpu(), Subject("create buffer", label));
        within(subject, "its size", size, "max_buffer_size", gpu.limits().max_buffer_size / 4 * 4)?;
        let usage = usage & BufferUsage::all();
        // The core's own shaders read indirect arguments to check them.
        let native = if usage.contains(BufferUsage::INDIRECT) { usage | BufferUsage::STORAGE } else { usage };
        let info = BufferInfo { label, size: padded(size), usage: native, memory: Memory::Device };
        // SAFETY: the size is a multiple of 4, not 0, and within the limit.
        let raw = self.allocate(subject, || unsafe { gpu.backend.create_buffer(&info) })?;
        Ok(self.buffer_over(raw, BufferDesc { label, usage, holder }, size))
    }

    /// Takes over a native buffer of this device that has this usage and size.
    pub(super) fn buffer_over(
        &self,
        raw: RawBuffer,
        BufferDesc { label, usage, holder }: BufferDesc,
        size: u64,
    ) -> Buffer {
        let gpu = self.gpu();
        gpu.gauges.hold(holder, label, size);
        let owner = Owner::new(self);
        let inner = BufferInner { raw, size, device: gpu.id, usage, holder, id: owner.id, label: label.into() };
        let hot = HotBuffer { raw, size, tag: HotBuffer::tag(gpu.id, usage) };
        Buffer { inner: Shared::new(gpu, inner), owner, hot }
    }
}

impl Buffer {
    /// Its length in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.hot.size
    }

    /// What it is for.
    pub fn usage(&self) -> BufferUsage {
        self.inner.usage
    }

    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        &self.inner.label
    }

    /// The device that made it.
    pub fn device(&self) -> &Device {
        &self.owner.device
    }

    /// A range of its bytes. The call that uses the range checks it.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<u64>) -> BufferSlice<'_> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.hot.size,
        };
        BufferSlice { buffer: self, start, end }
    }
}

/// A range of a buffer's bytes. A `&Buffer` converts into all of them.
#[derive(Clone, Copy, Debug)]
pub struct BufferSlice<'a> {
    pub(super) buffer: &'a Buffer,
    pub(super) start: u64,
    pub(super) end: u64,
}

impl<'a> From<&'a Buffer> for BufferSlice<'a> {
    #[inline]
    fn from(buffer: &'a Buffer) -> Self {
        buffer.slice(..)
    }
}

impl<'a> BufferSlice<'a> {
    /// Whether it lies in a buffer of `device` that has `usage` and that no shader can write.
    #[inline]
    pub(super) fn is_plain(&self, device: u64, usage: BufferUsage) -> bool {
        let (hot, ignored) = (&self.buffer.hot, BufferUsage::all() - usage - BufferUsage::STORAGE);
        hot.tag & !u64::from(ignored.bits()) == HotBuffer::tag(device, usage) && self.is_in_range()
    }

    #[inline]
    pub(super) fn is_in_range(&self) -> bool {
        self.start <= self.end && self.end <= self.buffer.hot.size
    }

    /// Checks that it lies in a buffer of this device that has `usage`.
    #[inline]
    pub(super) fn check(&self, gpu: &Gpu, call: &str, usage: BufferUsage) -> Result<&'a BufferInner> {
        let inner = &*self.buffer.inner;
        let valid = inner.device == gpu.id && inner.usage.contains(usage) && self.start <= self.end;
        if valid && self.end <= inner.size { Ok(inner) } else { Err(self.refusal(gpu, call, usage)) }
    }

    #[cold]
    fn refusal(&self, gpu: &Gpu, call: &str, usage: BufferUsage) -> Error {
        let (inner, subject) = (&*self.buffer.inner, self.subject(call));
        let earlier = || {
            gpu.require_own(call, inner.device, &inner.label)?;
            require!(inner.usage.contains(usage), MissingUsage, subject,
                "this needs {usage:?}, but the buffer has {:?}.", inner.usage; "Add that usage when you make the buffer.");
            Ok(())
        };
        earlier().err().unwrap_or_else(|| {
            error!(OutOfBounds, subject, "bytes {}..{} are not a range of a buffer of {} bytes.", self.start, self.end, inner.size;
                "Use a range within the buffer, or a larger buffer.")
        })
    }

    #[inline]
    pub(super) fn subject(&self, call: &'a str) -> Subject<'a> {
        Subject(call, &self.buffer.inner.label)
    }

    /// Its length, once checked.
    #[inline]
    pub(super) fn len(&self) -> u64 {
        self.end - self.start
    }
}
