//! Each example draws the picture that the manual shows, on both backends and under driver
//! validation, with the colours that its scene and shader call for.
//!
//! To accept a new picture, look at the file that the failure names and copy it to `docs/images`.

mod models;
mod picture;

use std::path::Path;

use picture::{BACKENDS, Picture, from_srgb};

fn documented(name: &str) -> Picture {
    Picture::open(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs").join(format!("images/{name}.png")))
}

fn check(program: &str, name: &str, time: &str, values: impl Fn(&Picture)) {
    for backend in BACKENDS {
        let picture = Picture::of(program, name, backend, &["--size", "480x300", "--time", time]).unwrap();
        values(&picture);
        picture.is_like(&documented(name));
    }
}

macro_rules! example {
    ($name:literal, $time:literal, $values:expr) => {
        check(env!(concat!("CARGO_BIN_EXE_", $name)), $name, $time, $values)
    };
}

/// The pixel at which a camera sees a point, from these angles and this distance to the origin.
fn seen([x, y, z]: [f32; 3], around: f32, above: f32, distance: f32) -> [u32; 2] {
    let (x, z) = (x * around.cos() - z * around.sin(), x * around.sin() + z * around.cos());
    let (y, z) = (y * above.cos() - z * above.sin(), y * above.sin() + z * above.cos());
    let scale = 150.0 / 22.5f32.to_radians().tan() / (distance - z);
    [(240.0 + x * scale) as u32, (150.0 - y * scale) as u32]
}

#[test]
fn the_triangle_turns_and_blends_its_corners() {
    example!("triangle", "0.3", |picture| {
        picture.has([2, 2], [0.01, 0.012, 0.02], 1.0);
        picture.has([240, 150], [1.0 / 3.0; 3], 3.0);
        // Half-way from the centre to the red corner, which has turned left by 0.3 radians.
        let toward_red = [240.0 - 60.0 * 0.3f32.sin(), 150.0 - 60.0 * 0.3f32.cos()];
        picture.has(toward_red.map(|at| at as u32), [2.0 / 3.0, 1.0 / 6.0, 1.0 / 6.0], 3.0);
    });
    assert!(include_str!("../../src/bin/triangle/main.rs").lines().count() <= 30);
}

#[test]
fn the_cubes_far_floor_is_the_mean_of_its_checks() {
    example!("cube", "1", |picture| {
        let lit = |albedo: f32| [0.2, 0.3, 0.45].map(|tint| tint * albedo * (0.2 + 0.8 * 0.8));
        for x in [-30.0, -20.3, 25.6] {
            picture.has(seen([x, -1.8, -65.0], 0.0, 0.25, 6.0), lit((1.0 + from_srgb(90)) / 2.0), 3.0);
        }
        picture.has(seen([-2.5, -1.8, 0.5], 0.0, 0.25, 6.0), lit(from_srgb(90)), 5.0);
        picture.has(seen([2.5, -1.8, 0.5], 0.0, 0.25, 6.0), lit(1.0), 5.0);
    });
}

#[test]
fn the_sky_is_upright_and_the_ball_mirrors_it() {
    example!("skybox", "0", |picture| {
        picture.has(seen([-420.0, 170.0, -890.0], 0.0, 0.0, 4.2), [255, 250, 225].map(from_srgb), 2.0);
        picture.has([5, 295], [35, 28, 60].map(from_srgb), 2.0);
        picture.has([240, 190], [35, 28, 60].map(|hills| 0.7 * from_srgb(hills)), 2.0);
        picture.has([240, 105], [40, 50, 120].map(|zenith| 0.7 * from_srgb(zenith)), 2.0);
    });
}

#[test]
fn a_shadow_falls_where_the_light_puts_it() {
    example!("shadows", "1", |picture| {
        let (sky, sun) = ([0.2, 0.26, 0.4], [1.0, 0.9, 0.7]);
        // The ball is 1.3 above the floor, and the light moves 0.6 along X for each 0.8 that it falls.
        picture.has(seen([1.3 * 0.6 / 0.8 + 0.4, -1.0, 1.6], 0.0, 0.55, 7.5), sky.map(|sky| 0.4 * sky), 2.0);
        picture.has(seen([-1.4, -1.0, 1.6], 0.0, 0.55, 7.5), [0, 1, 2].map(|at| 0.4 * (sky[at] + 0.8 * sun[at])), 2.0);
    });
}

#[test]
fn only_the_sparks_that_are_alight_are_drawn() {
    let night = [0.002, 0.003, 0.01];
    example!("particles", "2.35", |picture| {
        picture.has([478, 1], night, 1.0);
        // The sums of the light around the green burst at (1.1, -0.4), and the violet at (-1.15, -0.45).
        let light = |x: u32, y: u32| {
            [0, 1, 2].map(|at| (0..1600).map(|n| from_srgb(picture.image[(x + n % 40, y + n / 40)][at])).sum::<f32>())
        };
        let (green, violet) = (light(410, 200), light(40, 200));
        assert!(green[1] > 1.5 * green[0].max(green[2]) && violet[2] > 1.5 * violet[1], "{green:?} and {violet:?}");
    });
    for backend in BACKENDS {
        let before =
            Picture::of(env!("CARGO_BIN_EXE_particles"), "no-particles", backend, &["--size", "48x30"]).unwrap();
        (0..48 * 30).for_each(|at| before.has([at % 48, at / 48], night, 1.0));
    }
}

#[test]
fn each_of_the_objects_has_its_own_place_and_colour() {
    example!("objects", "0", |picture| {
        picture.has([240, 3], [0.01, 0.012, 0.03], 1.0);
        // The top of a near cube on a crest, where 0.22 times its distance is almost a whole turn.
        let distance = 14f32.hypot(25.0);
        let (wave, along) = ((0.22 * distance).cos(), (distance - 10.0) / 115.0);
        let (crest, haze) = ((0.5 + 0.5 * wave).powi(3), (along * along * (3.0 - 2.0 * along)).sqrt());
        let channels = [(0.02, 1.0, 0.01), (0.1, 0.35, 0.012), (0.6, 0.1, 0.03)];
        let top = channels.map(|(low, high, far)| (low + (high - low) * crest) * 0.97 * (1.0 - haze) + far * haze);
        picture.has(seen([14.0, 2.5 * wave + 0.42, 25.0], 0.5, 0.42, 60.0), top, 3.0);
    });
}

#[test]
fn hot_reload_draws_its_file() {
    example!("hot-reload", "0", |picture| {
        picture.has([240, 2], [1.0, 0.45, 0.15], 1.0);
        picture.has([240, 298], [0.01, 0.03, 0.16], 1.0);
    });
}

#[test]
fn the_viewer_generates_a_scene_without_a_file() {
    example!("gltf", "0", |picture| picture.has([2, 2], [0.03, 0.035, 0.05], 1.0));
}

#[test]
fn the_comparison_notices_a_small_missing_part_and_a_slight_tint() {
    let (whole, mut holed, mut tinted) = (documented("shadows"), documented("shadows"), documented("shadows"));
    (0..24 * 24).for_each(|at| holed.image[(200 + at % 24, 270 + at / 24)].0 = [0; 3]);
    tinted.image.pixels_mut().for_each(|pixel| pixel[2] = pixel[2].saturating_add(3));
    assert!(whole.difference(&holed).is_some() && whole.difference(&tinted).is_some());
}

#[test]
fn bad_arguments_are_explained() {
    for (args, words) in [
        (["--size", "0x4"], "at least 1"),
        (["--time", "inf"], "finite"),
        (["--size", "99999x4"], "max_texture_size_2d"),
    ] {
        let said = Picture::of(env!("CARGO_BIN_EXE_triangle"), "bad-arguments", "vulkan", &args).err().unwrap();
        assert!(said.contains(words), "{said}");
    }
}
