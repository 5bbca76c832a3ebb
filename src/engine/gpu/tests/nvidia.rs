use std::fs;

use wgpu::{AdapterInfo, Backend, DeviceType};

use super::super::nvidia::{remedy, visible};

#[test]
fn cuda_visible_devices_picks_and_orders_the_cards() {
    let adapter = |vendor, backend, bus: &str| AdapterInfo {
        vendor,
        device_pci_bus_id: bus.into(),
        ..AdapterInfo::new(DeviceType::DiscreteGpu, backend)
    };
    let adapters = [
        adapter(0x10de, Backend::Vulkan, "0000:b1:00.0"),
        adapter(0x1002, Backend::Vulkan, "0000:01:00.0"),
        adapter(0x10de, Backend::Vulkan, "0000:3b:00.0"),
        adapter(0x10de, Backend::Dx12, "0000:3b:00.0"),
        adapter(0x10de, Backend::Dx12, "0000:b1:00.0"),
    ];
    let bus_of_uuid = |uuid: &str| (uuid == "GPU-8f6a").then(|| " 00000000:B1:00.0".to_owned());
    for (list, expected) in [
        ("0", &[2, 3, 1][..]),
        ("1, 0", &[0, 4, 2, 3, 1]),
        ("1,7,0", &[0, 4, 1]),
        ("GPU-8f6a", &[0, 4, 1]),
        ("GPU-0000", &[1]),
        ("MIG-8f6a", &[1]),
        ("NoDevFiles", &[1]),
        ("-1", &[1]),
        ("", &[1]),
    ] {
        assert_eq!(visible(&adapters, list, bus_of_uuid), expected, "{list}");
    }
}

#[test]
fn the_remedy_names_what_the_node_still_lacks() {
    let root = tempfile::tempdir().unwrap();
    assert_eq!(remedy(root.path()), None);
    for (added, named, settled) in [
        ("dev/nvidiactl", "libvulkan1", "VK_DRIVER_FILES"),
        ("usr/lib64/libvulkan.so.1", "NVIDIA_DRIVER_CAPABILITIES", "libvulkan1"),
        ("usr/lib64/libGLX_nvidia.so.0", "library_path", "NVIDIA_DRIVER_CAPABILITIES"),
        ("usr/local/nvidia/vulkan/icd.d/nvidia_icd.json", "icd.d/nvidia_icd.json", "library_path"),
        ("etc/vulkan/icd.d/nvidia_icd.json", "MIG", "VK_DRIVER_FILES"),
    ] {
        let path = root.path().join(added);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        let advice = remedy(root.path()).unwrap();
        assert!(advice.contains(named) && !advice.contains(settled), "{added}: {advice}");
    }
}
