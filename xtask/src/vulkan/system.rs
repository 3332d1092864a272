//! Which operating system this is, and how Vulkan is installed on it.

use std::{env, fs};

/// A family of systems that share a package manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Debian,
    Fedora,
    Arch,
    Suse,
    Alpine,
    MacOs,
    Windows,
    Other,
}

impl System {
    pub fn detect() -> Self {
        match env::consts::OS {
            "macos" => Self::MacOs,
            "windows" => Self::Windows,
            _ => Self::from_release(&fs::read_to_string("/etc/os-release").unwrap_or_default()),
        }
    }

    fn from_release(release: &str) -> Self {
        let ids = release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
        let family = ids.flat_map(|ids| ids.split([' ', '"', '\''])).find_map(|id| match id {
            "debian" | "ubuntu" => Some(Self::Debian),
            "fedora" | "rhel" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            "suse" | "opensuse" => Some(Self::Suse),
            "alpine" => Some(Self::Alpine),
            _ => None,
        });
        family.unwrap_or(Self::Other)
    }

    /// The command that installs the loader, a driver, the validation layer and glslang.
    pub fn install_command(self) -> &'static str {
        match self {
            Self::Debian => "sudo apt-get install libvulkan1 mesa-vulkan-drivers vulkan-validationlayers glslang-tools",
            Self::Fedora => "sudo dnf install vulkan-loader mesa-vulkan-drivers vulkan-validation-layers glslang",
            Self::Arch => "sudo pacman -S vulkan-icd-loader vulkan-swrast vulkan-validation-layers glslang",
            Self::Suse => "sudo zypper install libvulkan1 libvulkan_lvp vulkan-validationlayers glslang-devel",
            Self::Alpine => "sudo apk add vulkan-loader mesa-vulkan-swrast vulkan-validation-layers glslang",
            Self::MacOs => "brew install vulkan-loader molten-vk vulkan-validationlayers glslang",
            Self::Windows => "winget install KhronosGroup.VulkanSDK",
            Self::Other => {
                "install your system's packages of the Vulkan loader, Mesa, the validation layers and glslang"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_distributions_belong_to_their_parents_family() {
        assert_eq!(System::from_release("NAME=\"Ubuntu\"\nID=ubuntu\nID_LIKE=debian\n"), System::Debian);
        assert_eq!(System::from_release("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n"), System::Debian);
        assert_eq!(System::from_release("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n"), System::Fedora);
    }

    #[test]
    fn only_the_id_fields_name_the_family() {
        assert_eq!(System::from_release("ID=nixos\nIMAGE_ID=debian\n"), System::Other);
    }
}
