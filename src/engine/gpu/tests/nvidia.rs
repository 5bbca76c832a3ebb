use std::fs;

use wgpu::{AdapterInfo, Backend, DeviceType};

use super::super::identity::{Identity, Listing};
use super::super::nvidia::{remedy, visible};

#[test]
fn cuda_visible_devices_picks_and_orders_the_cards() {
    // The cards differ only in their PCI domain, as on Azure. Only Vulkan tells their UUIDs.
    let adapter = |vendor, backend, domain: u8| {
        let uuid = (0x8f60_u128 + u128::from(domain)) << 112;
        Listing {
            info: AdapterInfo { vendor, ..AdapterInfo::new(DeviceType::DiscreteGpu, backend) },
            identity: Identity {
                address: Some([domain.into(), 0, 0, 0]),
                uuid: (backend == Backend::Vulkan).then(|| uuid.to_be_bytes()),
            },
        }
    };
    let adapters = [
        adapter(0x10de, Backend::Vulkan, 10),
        adapter(0x1002, Backend::Vulkan, 1),
        adapter(0x10de, Backend::Vulkan, 2),
        adapter(0x10de, Backend::Dx12, 2),
        adapter(0x10de, Backend::Dx12, 10),
    ];
    for (list, expected) in [
        ("0", &[2, 3, 1][..]),
        ("1, 0", &[0, 4, 2, 3, 1]),
        ("1,7,0", &[0, 4, 1]),
        ("GPU-8f6a", &[0, 4, 1]),
        ("GPU-8F620000-0000-0000-0000-000000000000,1", &[2, 3, 0, 4, 1]),
        ("GPU-8f6", &[1]),
        ("GPU-0000", &[1]),
        ("MIG-8f6a", &[1]),
        ("NoDevFiles", &[1]),
        ("-1", &[1]),
        ("", &[1]),
    ] {
        assert_eq!(visible(&adapters, list), expected, "{list}");
    }
}

#[test]
fn the_remedy_names_what_the_node_still_lacks() {
    let root = tempfile::tempdir().unwrap();
    assert_eq!(remedy(root.path(), ""), None);
    for (added, named, settled) in [
        ("dev/nvidiactl", "libvulkan1", "VK_DRIVER_FILES"),
        ("usr/lib64/libvulkan.so.1", "NVIDIA_DRIVER_CAPABILITIES", "libvulkan1"),
        ("usr/lib64/libGLX_nvidia.so.0", "library_path", "NVIDIA_DRIVER_CAPABILITIES"),
        ("usr/local/nvidia/vulkan/icd.d/nvidia_icd.json", "icd.d/nvidia_icd.json", "library_path"),
        ("etc/vulkan/icd.d/nvidia_icd.json", "libEGL.so.1", "MIG"),
        ("usr/lib64/libEGL.so.1", "libXext.so.6", "libEGL"),
        ("opt/lib/libXext.so.6", "MIG", "libXext"),
    ] {
        let path = root.path().join(added);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        let advice = remedy(root.path(), "opt/lib").unwrap();
        assert!(advice.contains(named) && !advice.contains(settled), "{added}: {advice}");
    }
}
