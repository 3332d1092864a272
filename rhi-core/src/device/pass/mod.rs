//! Render and compute passes.
//!
//! A pass records straight into the backend. Its setters return the pass, so that they chain, and
//! keep the first error for `end`.

mod attachment;
mod binder;
mod bundle;
mod checks;
mod compute;
mod debug_groups;
mod indirect;
mod kernels;
mod occlusion;
mod render;
mod scratch;
mod segment;
mod split;
mod target;
mod timing;

pub use attachment::{Attachment, Color, RenderPassDesc};
pub use bundle::{BundleEncoder, RenderBundle};
pub(crate) use checks::CheckPolicy;
pub use compute::ComputePass;
pub(crate) use debug_groups::DebugGroups;
pub use indirect::{DrawArgs, DrawIndexedArgs, Indirect};
pub(crate) use kernels::Kernels;
pub use render::RenderPass;
pub(crate) use scratch::Scratch;
pub(crate) use timing::Timer;
pub use timing::{PassTime, PassTimes};

/// Gives a pass with a `binder` the methods that both kinds have.
macro_rules! binding_methods {
    () => {
        /// Binds a group at its index. It stays bound when the pipeline changes, and binding it
        /// again costs nothing.
        #[inline]
        pub fn group(&mut self, group: &$crate::BindGroup) -> &mut Self {
            self.binder.set_group(group);
            self
        }

        /// Binds a group, and moves each buffer that was given to
        /// [`bind_dynamic`](crate::GroupBuilder::bind_dynamic) by an offset, in the order of their
        /// binding numbers.
        #[inline]
        pub fn group_at(&mut self, group: &$crate::BindGroup, offsets: &[u32]) -> &mut Self {
            self.binder.set_group_at(group, offsets);
            self
        }

        /// Copies the value that `uniforms` has now, for the commands that follow. It stands in for
        /// any buffer at that binding, until a group with such a buffer is bound.
        #[inline(always)]
        pub fn uniforms(&mut self, uniforms: &$crate::Uniforms) -> &mut Self {
            self.binder.set_uniforms(uniforms);
            self
        }

        /// As [`uniforms`](Self::uniforms), with any block for `@group(group) @binding(binding)`. Uniforms
        /// that were made for one shader can then serve another that declares them elsewhere.
        #[inline]
        pub fn uniforms_to(&mut self, group: u32, binding: u32, block: &$crate::pack::Block) -> &mut Self {
            self.binder.set_uniforms_at(group, binding, block.bytes());
            self
        }

        /// Sets bytes of the `var<immediate>` data, which starts as zeros.
        #[inline]
        pub fn immediates<T: bytemuck::NoUninit>(&mut self, offset: u32, data: &[T]) -> &mut Self {
            self.binder.set_immediates(offset, bytemuck::cast_slice(data));
            self
        }

        /// Opens a named group of commands, which debuggers such as RenderDoc show.
        pub fn push_debug_group(&mut self, label: &str) -> &mut Self {
            self.binder.push_debug_group(label);
            self
        }

        /// Closes the innermost debug group of this pass.
        pub fn pop_debug_group(&mut self) -> &mut Self {
            self.binder.pop_debug_group();
            self
        }

        /// Ends the pass, and returns its first error. After an error nothing in the encoder runs,
        /// and submitting it gives that error again, so dropping a pass hides none.
        pub fn end(mut self) -> $crate::Result<()> {
            self.close()
        }
    };
}

use binding_methods;
