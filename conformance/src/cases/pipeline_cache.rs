//! A pipeline is compiled once, on any thread, and only a sound cache file reaches the driver.

use rhi_core::{ComputePipelineDesc, Cull, Format, Rule};

use super::shaders::{INCREMENT, SOLID_GREEN};
use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        equal_descriptions_give_the_same_pipeline,
        a_dropped_pipeline_is_not_kept,
        pipelines_compile_while_frames_go_on,
    );
    #[cfg(not(target_family = "wasm"))]
    disk::cases(group);
}

async fn equal_descriptions_give_the_same_pipeline(cx: &Cx) -> Outcome {
    let source = "override red = 0.0; @fragment fn main() -> @location(0) vec4f { return vec4f(red, 1, 0, 1); }";
    let desc = || cx.cover_desc(source).map(|desc| desc.color(Format::Rgba8Unorm));
    let first = cx.render_pipeline(&desc()?)?;
    same(&cx.render_pipeline(&desc()?)?, &first)?;
    let others = [
        desc()?.constant("red", 1.0),
        desc()?.cull(Cull::Back),
        desc()?.label("other"),
        cx.cover_desc(SOLID_GREEN)?.color(Format::Rgba8Unorm),
    ];
    others
        .iter()
        .try_for_each(|desc| holds(cx.render_pipeline(desc)? != first, "another description is another pipeline"))
}

async fn a_dropped_pipeline_is_not_kept(cx: &Cx) -> Outcome {
    let cx = cx.fresh(|options| options).await?;
    let held = cx.kernel(INCREMENT)?;
    let created = cx.statistics().objects_created;
    drop(cx.kernel(INCREMENT)?);
    same(cx.statistics().objects_created, created)?;
    drop(held);
    drop(cx.kernel(INCREMENT)?);
    same(cx.statistics().objects_created, created + 1)
}

async fn pipelines_compile_while_frames_go_on(cx: &Cx) -> Outcome {
    let desc = cx.cover_desc(SOLID_GREEN)?.color(Format::Rgba8Unorm);
    let (first, second) = (cx.render_pipeline_async(&desc), cx.render_pipeline_async(&desc));
    let broken = cx.compute_pipeline_async(&ComputePipelineDesc::new(&cx.shader(INCREMENT)?).entry("mian"));
    drop(cx.render_pipeline_async(&desc.label("never wanted")));
    cx.still_works().await?;

    let (pipeline, target) = (first.await?, cx.target(2, 2)?);
    same(&second.await?, &pipeline)?;
    cx.refused_naming(broken.await, Rule::EntryPoint, &["`main`"])?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).draw(0..3))?;
    cx.image(&target).await?.is_all(GREEN)
}

#[cfg(not(target_family = "wasm"))]
mod disk {
    use std::path::{Path, PathBuf};
    use std::sync::{Arc, Mutex};
    use std::{fs, io};

    use rhi_core::backend::{Backend, Properties};
    use rhi_core::{Result, Rule};

    use crate::harness::lock;
    use crate::hooks::Hooks;
    use crate::*;

    pub fn cases(group: &mut Group) {
        add!(group, only_a_sound_file_reaches_the_driver, a_folder_that_cannot_be_written_fails_only_the_save);
    }

    /// Records the data that the backend is given, and adds `version` to its key.
    #[derive(Clone, Default)]
    struct Spy {
        version: &'static str,
        given: Arc<Mutex<Option<Vec<u8>>>>,
    }

    // SAFETY: it forwards every call, and a longer key only lets less data through.
    unsafe impl Hooks for Spy {
        fn properties(&self, inner: &dyn Backend) -> Properties {
            let mut properties = inner.properties();
            properties.pipeline_cache_key = properties.pipeline_cache_key.map(|key| key + self.version);
            properties
        }

        unsafe fn open_pipeline_cache(&self, inner: &dyn Backend, data: &[u8]) -> Result<()> {
            *lock(&self.given) = Some(data.into());
            // SAFETY: the caller's promise.
            unsafe { inner.open_pipeline_cache(data) }
        }
    }

    /// Starts a device on `folder`, and runs a kernel. Returns it, with the data that its backend got.
    async fn start(cx: &Cx, folder: &Path, version: &'static str) -> Outcome<(Cx, Vec<u8>)> {
        let spy = Spy { version, ..Spy::default() };
        let cx = cx.fresh_with(|options| options.pipeline_cache(folder), spy.clone()).await?;
        let Some(given) = lock(&spy.given).take() else { return skip("a driver with a pipeline cache") };
        same(cx.run_compute("data[0] += 1;", &[1], 1).await?, [2])?;
        Ok((cx, given))
    }

    fn checked<T>(result: io::Result<T>) -> Outcome<T> {
        result.or_else(fail)
    }

    async fn only_a_sound_file_reaches_the_driver(cx: &Cx) -> Outcome {
        let scratch = checked(tempfile::tempdir())?;
        let folder = scratch.path().join("not/yet/made");
        let (first, given) = start(cx, &folder, "1").await?;
        same(given.len(), 0)?;
        first.save_pipeline_cache()?;
        let files: Vec<PathBuf> = checked(fs::read_dir(&folder))?.flatten().map(|entry| entry.path()).collect();
        same(files.len(), 1)?;
        let sound = checked(fs::read(&files[0]))?;
        let (second, given) = start(cx, &folder, "1").await?;
        holds(!given.is_empty() && sound.ends_with(&given), "the next start is given the saved data")?;
        second.save_pipeline_cache()?;

        let mut flipped = sound.clone();
        flipped[sound.len() - 1] ^= 1;
        let rows = [
            ("cut off", &sound[..sound.len() - 1], "1"),
            ("damaged", &flipped, "1"),
            ("foreign", &given, "1"),
            ("stale", &sound, "2"),
        ];
        for (what, bytes, version) in rows {
            checked(fs::write(&files[0], bytes))?;
            let (device, given) = start(cx, &folder, version).await?;
            same((what, given.len()), (what, 0))?;
            device.save_pipeline_cache()?;
            holds(checked(fs::read(&files[0]))? != bytes, format_args!("a {what} file is replaced"))?;
        }
        Ok(())
    }

    async fn a_folder_that_cannot_be_written_fails_only_the_save(cx: &Cx) -> Outcome {
        let scratch = checked(tempfile::tempdir())?;
        let obstacle = scratch.path().join("file");
        checked(fs::write(&obstacle, "mine"))?;
        let (cx, _) = start(cx, &obstacle, "").await?;
        same(cx.save_pipeline_cache().map_err(|error| error.rule()), Err(Rule::Io))?;
        same(checked(fs::read_to_string(&obstacle))?, "mine")?;
        checked(fs::remove_file(&obstacle))?;
        cx.save_pipeline_cache()?;
        cx.still_works().await
    }
}
