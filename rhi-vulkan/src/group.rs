//! Bind group layouts, and the descriptor sets that each one recycles.
//!
//! A layout allocates sets a whole pool at a time and never frees one: a destroyed group's set goes
//! on a free list, and the next group overwrites it. So making a group is a pop and one native
//! call, no pool can fragment, and the pools stop growing at the most groups ever alive at once.

use ash::vk::{self, Handle};
use rhi_core::Result;
use rhi_core::backend::{Bound, BriefLock, LayoutInfo, RawGroup};
use smallvec::SmallVec;

use crate::convert::{self, native};
use crate::device::Gpu;
use crate::failure::Call;

const FIRST_POOL_SETS: usize = 8;
const LARGEST_POOL_SETS: usize = 1024;

/// One entry of the array that an update template reads.
#[repr(C)]
union Descriptor {
    buffer: vk::DescriptorBufferInfo,
    image: vk::DescriptorImageInfo,
}

/// A descriptor set layout with its sets.
pub struct Layout {
    pub raw: vk::DescriptorSetLayout,
    /// Null if the layout is empty.
    template: vk::DescriptorUpdateTemplate,
    /// The descriptors in one set.
    sizes: Vec<vk::DescriptorPoolSize>,
    sets: BriefLock<Sets>,
}

#[derive(Default)]
struct Sets {
    /// Has room for every set, so that returning one never allocates.
    free: Vec<vk::DescriptorSet>,
    pools: Vec<vk::DescriptorPool>,
    total: usize,
}

/// Starts loading the set that the next group overwrites, which has gone cold since it was last used.
#[inline]
fn prefetch(set: vk::DescriptorSet) {
    RawGroup::new(set.as_raw(), ()).prefetch::<192>();
}

impl Layout {
    /// # Safety
    /// `info` meets the backend's contract.
    pub unsafe fn new(gpu: &Gpu, info: &LayoutInfo) -> Result<Self> {
        let call = Call("bind group layout", "");
        let (mut bindings, mut updates, mut sizes) = (Vec::new(), Vec::new(), Vec::<vk::DescriptorPoolSize>::new());
        for (index, entry) in info.entries.iter().enumerate() {
            let ty = convert::descriptor_type(entry.ty)
                .ok_or_else(|| call.driver(format_args!("this backend does not know {:?}.", entry.ty)))?;
            let binding = vk::DescriptorSetLayoutBinding::default().binding(entry.binding).descriptor_type(ty);
            bindings.push(binding.descriptor_count(1).stage_flags(convert::stages(entry.stages)));
            updates.push(vk::DescriptorUpdateTemplateEntry {
                dst_binding: entry.binding,
                dst_array_element: 0,
                descriptor_count: 1,
                descriptor_type: ty,
                offset: index * size_of::<Descriptor>(),
                stride: size_of::<Descriptor>(),
            });
            match sizes.iter_mut().find(|size| size.ty == ty) {
                Some(size) => size.descriptor_count += 1,
                None => sizes.push(vk::DescriptorPoolSize { ty, descriptor_count: 1 }),
            }
        }

        // SAFETY: the entries are within the limits, and the template matches the layout.
        unsafe {
            let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let raw = call.check(gpu.raw.create_descriptor_set_layout(&create, None))?;
            let mut template = vk::DescriptorUpdateTemplate::null();
            if !updates.is_empty() {
                let create = vk::DescriptorUpdateTemplateCreateInfo::default()
                    .template_type(vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET)
                    .descriptor_set_layout(raw)
                    .descriptor_update_entries(&updates);
                template = call
                    .check(gpu.raw.create_descriptor_update_template(&create, None))
                    .inspect_err(|_| gpu.raw.destroy_descriptor_set_layout(raw, None))?;
            }
            Ok(Self { raw, template, sizes, sets: BriefLock::default() })
        }
    }

    /// Takes a set and writes `resources` to it.
    ///
    /// # Safety
    /// There is one live resource of the right type for each entry.
    #[inline]
    pub unsafe fn create_group(&self, gpu: &Gpu, label: &str, resources: &[Bound]) -> Result<vk::DescriptorSet> {
        let mut sets = self.sets.lock();
        let free = sets.free.pop();
        sets.free.last().copied().into_iter().for_each(prefetch);
        drop(sets);
        let set = free.map_or_else(|| self.grow(gpu, Call("bind group", label)), Ok)?;
        let image = vk::DescriptorImageInfo::default();
        let mut descriptors = SmallVec::<[Descriptor; 32]>::new();
        for resource in resources {
            descriptors.push(match *resource {
                Bound::Buffer { buffer, offset, size } => {
                    Descriptor { buffer: vk::DescriptorBufferInfo { buffer: native(buffer), offset, range: size } }
                }
                Bound::View(view) => {
                    Descriptor { image: image.image_view(native(view)).image_layout(vk::ImageLayout::GENERAL) }
                }
                Bound::Sampler(sampler) => Descriptor { image: image.sampler(native(sampler)) },
            });
        }
        // SAFETY: a free set is used by no work and no thread, and the array is as the template says.
        unsafe {
            gpu.raw.update_descriptor_set_with_template(set, self.template, descriptors.as_ptr().cast());
            gpu.labels.name(set, label);
        }
        Ok(set)
    }

    /// Takes back a set that no unfinished work uses.
    #[inline]
    pub fn recycle(&self, set: vk::DescriptorSet) {
        prefetch(set);
        self.sets.lock().free.push(set);
    }

    /// Adds a pool. Returns one of its sets, and puts the others on the free list.
    #[cold]
    fn grow(&self, gpu: &Gpu, call: Call) -> Result<vk::DescriptorSet> {
        let count = self.sets.lock().total.clamp(FIRST_POOL_SETS, LARGEST_POOL_SETS);
        let sizes: Vec<_> =
            self.sizes.iter().map(|size| size.descriptor_count(size.descriptor_count * count as u32)).collect();
        let create = vk::DescriptorPoolCreateInfo::default().max_sets(count as u32).pool_sizes(&sizes);
        let layouts = vec![self.raw; count];
        // SAFETY: the layout is not empty, and the new pool has room for exactly these sets.
        let (pool, new) = unsafe {
            let pool = call.check(gpu.raw.create_descriptor_pool(&create, None))?;
            let allocate = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let new = call.check(gpu.raw.allocate_descriptor_sets(&allocate));
            (pool, new.inspect_err(|_| gpu.raw.destroy_descriptor_pool(pool, None))?)
        };
        let sets = &mut *self.sets.lock();
        sets.pools.push(pool);
        sets.total += count;
        sets.free.reserve(sets.total);
        // Reversed, so that groups made in a row lie in a row in the driver's memory.
        sets.free.extend(new[1..].iter().rev());
        Ok(new[0])
    }

    /// # Safety
    /// It is `gpu`'s, and all of its groups are destroyed.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe {
            for pool in self.sets.into_inner().pools {
                gpu.raw.destroy_descriptor_pool(pool, None);
            }
            gpu.raw.destroy_descriptor_update_template(self.template, None);
            gpu.raw.destroy_descriptor_set_layout(self.raw, None);
        }
    }
}
