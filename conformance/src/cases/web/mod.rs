//! What only a page has: its images and canvases, and errors that come late.

#[cfg(all(target_family = "wasm", feature = "wgpu"))]
mod page;

use crate::Group;

macro_rules! in_page {
    ($group:expr, $($case:ident),+ $(,)?) => {$(
        #[cfg(all(target_family = "wasm", feature = "wgpu"))]
        $group.add(stringify!($case), page::$case);
        #[cfg(not(all(target_family = "wasm", feature = "wgpu")))]
        $group.add(stringify!($case), async |_| crate::skip("a browser"));
    )+};
}

pub fn cases(group: &mut Group) {
    in_page!(
        group,
        bitmaps_images_canvases_and_videos_become_textures,
        an_image_is_flipped_and_gets_mips_in_linear_light,
        an_image_is_written_between_submissions,
        an_image_that_cannot_be_copied_is_refused,
        a_canvas_shows_each_frame_at_its_size,
        work_that_the_browser_drops_fails_its_readback,
    );
}
