//! The opaque handles through which the core names a backend's objects.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroUsize;

/// A backend's object: a native word for the hot path, and a box for everything else.
///
/// It is `Copy` and owns nothing. The core keeps it valid until it calls
/// [`Backend::destroy`](super::Backend::destroy), which it does exactly once.
pub struct Raw<K> {
    word: u64,
    data: NonZeroUsize,
    kind: PhantomData<fn() -> K>,
}

impl<K> Raw<K> {
    /// Boxes `data` behind a handle. `()` allocates nothing.
    pub fn new<T: Send + Sync + 'static>(word: u64, data: T) -> Self {
        let data = std::ptr::NonNull::from(Box::leak(Box::new(data))).expose_provenance();
        Self { word, data, kind: PhantomData }
    }

    /// A handle whose [data](Raw::data) is that of `owner`, so it allocates nothing. It is never
    /// [taken](Raw::take), and `owner` outlives it.
    #[inline]
    pub fn borrowing<O>(word: u64, owner: Raw<O>) -> Self {
        Self { word, data: owner.data, kind: PhantomData }
    }

    /// The word given to [`Raw::new`]: a native handle, where the API has such a thing.
    #[inline]
    pub fn word(self) -> u64 {
        self.word
    }

    /// Starts loading the driver's object, whose address a native handle usually is, so that a
    /// call that is made a little later does not wait for memory. It reads nothing, whatever the word.
    #[inline]
    pub fn prefetch<const BYTES: usize>(self) {
        crate::prefetch::prefetch(self.word as usize, BYTES.div_ceil(64));
    }

    #[inline]
    pub(crate) fn prefetch_data(self) {
        crate::prefetch::prefetch(self.data.get(), 1);
    }

    /// The data given to [`Raw::new`].
    ///
    /// # Safety
    /// `T` is that data's type, and the handle is not taken while the reference lives.
    #[inline]
    pub unsafe fn data<'a, T>(self) -> &'a T {
        // SAFETY: the address is that of a leaked `Box<T>`, by the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(self.data.get()) }
    }

    /// Takes back the data given to [`Raw::new`].
    ///
    /// # Safety
    /// `T` is that data's type, and no copy of the handle is used again.
    pub unsafe fn take<T>(self) -> T {
        // SAFETY: the address is that of a leaked `Box<T>` that nothing else uses from here on.
        *unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut(self.data.get())) }
    }
}

impl<K> Clone for Raw<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Raw<K> {}

impl<K> PartialEq for Raw<K> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.word == other.word && self.data == other.data
    }
}

impl<K> Eq for Raw<K> {}

impl<K> fmt::Debug for Raw<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.word)
    }
}

macro_rules! handles {
    ($($alias:ident, $kind:ident, $what:literal;)+) => {
        /// The marker types that keep kinds of [`Raw`] apart.
        pub mod kind {
            $(#[doc = concat!("Marks ", $what, ".")] pub enum $kind {})+
        }

        $(#[doc = concat!("A backend's handle to ", $what, ".")]
        pub type $alias = Raw<kind::$kind>;

        impl From<$alias> for Object {
            fn from(raw: $alias) -> Self {
                Self::$kind(raw)
            }
        })+

        /// A handle of any kind.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Object {
            $(#[doc = concat!("A handle to ", $what, ".")] $kind($alias),)+
        }
    };
}

handles! {
    RawBuffer, Buffer, "a buffer";
    RawTexture, Texture, "a texture";
    RawView, View, "a texture view";
    RawSampler, Sampler, "a sampler";
    RawLayout, Layout, "a bind group layout";
    RawGroup, Group, "a bind group";
    RawPipeline, Pipeline, "a pipeline";
    RawQueries, Queries, "a pool of queries";
    RawBundle, Bundle, "a bundle of draws";
    RawSurface, Surface, "a window's surface";
}
