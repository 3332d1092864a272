//! Binding a whole group from the fields of a struct.

use super::{Buffer, BufferSlice, GroupBuilder, Resource, Sampler, Texture, TextureView};

/// A struct of resources whose fields are named after a group's bindings. Derive it, and give it to
/// [`GroupBuilder::bind_all`].
///
/// A field is a [`Buffer`], [`BufferSlice`], [`Texture`], [`TextureView`] or [`Sampler`], a
/// reference to one, or an `Option` of one, which binds nothing when it is `None`.
///
/// | On a field | Effect |
/// |---|---|
/// | `#[rhi(name = "baseColor")]` | Gives the binding's name. |
/// | `#[rhi(dynamic)]` | Binds it with [`GroupBuilder::bind_dynamic`]. |
/// | `#[rhi(skip)]` | Leaves it out. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a struct of resources",
    note = "put `#[derive(Resources)]` on it, or bind one resource with `bind`"
)]
pub trait Resources {
    /// Binds each field under its name.
    fn bind_to<'a>(&'a self, group: &mut GroupBuilder<'a>);
}

impl<'a> GroupBuilder<'a> {
    /// Binds each field of a struct that derives [`Resources`] under its name.
    #[inline]
    pub fn bind_all(&mut self, resources: &'a impl Resources) -> &mut Self {
        resources.bind_to(self);
        self
    }
}

/// The type of a field of a struct that derives [`Resources`].
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be bound",
    label = "not a resource",
    note = "use `Buffer`, `BufferSlice`, `Texture`, `TextureView` or `Sampler`, a reference to one or an `Option` of one",
    note = "`#[rhi(skip)]` leaves a field out"
)]
pub trait Bindable {
    /// What it binds, if anything.
    fn resource(&self) -> Option<Resource<'_>>;
}

macro_rules! bindable {
    ($($ty:ty),+) => {$(
        impl Bindable for $ty {
            #[inline]
            fn resource(&self) -> Option<Resource<'_>> {
                Some(self.into())
            }
        }
    )+};
}

bindable!(Buffer, Texture, TextureView, Sampler);

impl Bindable for BufferSlice<'_> {
    #[inline]
    fn resource(&self) -> Option<Resource<'_>> {
        Some((*self).into())
    }
}

impl Bindable for Resource<'_> {
    #[inline]
    fn resource(&self) -> Option<Resource<'_>> {
        Some(*self)
    }
}

impl<T: Bindable> Bindable for &T {
    #[inline]
    fn resource(&self) -> Option<Resource<'_>> {
        T::resource(self)
    }
}

impl<T: Bindable> Bindable for Option<T> {
    #[inline]
    fn resource(&self) -> Option<Resource<'_>> {
        self.as_ref()?.resource()
    }
}
