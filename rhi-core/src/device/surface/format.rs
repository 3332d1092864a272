//! Which of a window's formats its frames and images have.

use crate::Format;
use crate::backend::SurfaceSupport;

const EIGHT_BIT: [Format; 4] = [Format::Bgra8UnormSrgb, Format::Rgba8UnormSrgb, Format::Bgra8Unorm, Format::Rgba8Unorm];

/// The format of frames: the first of the window's own that suits, or else the first twin.
///
/// Some APIs move the sRGB formats to the front of the driver's list, which does not change this choice.
pub(super) fn of_frames(support: &SurfaceSupport, srgb: bool) -> Option<Format> {
    let own = support.formats.iter().copied();
    let twins = own.clone().filter_map(Format::twin).filter(|_| support.takes_twins);
    own.chain(twins).find(|format| EIGHT_BIT.contains(format) && format.is_srgb() == srgb)
}

/// The format of the images that frames of `format` are copied to.
pub(super) fn of_images(support: &SurfaceSupport, format: Format) -> Option<Format> {
    let twin = format.twin().filter(|_| support.takes_twins);
    [Some(format), twin].into_iter().flatten().find(|format| support.formats.contains(format))
}
