//! NVIDIA cards on clusters: which of them this job was given, and why Vulkan may see none.

use std::path::Path;
use std::process::Command;

use wgpu::AdapterInfo;

const VENDOR: u32 = 0x10de;
/// How schedulers hand out cards. Vulkan itself ignores it.
const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
/// Where the Vulkan loader looks for the file that names a driver.
const SEARCHED: [&str; 3] =
    ["etc/vulkan/icd.d", "usr/share/vulkan/icd.d", "usr/local/share/vulkan/icd.d"];
/// Where some container runtimes put it instead.
const OVERLOOKED: [&str; 2] =
    ["usr/local/nvidia/share/vulkan/icd.d", "usr/local/nvidia/vulkan/icd.d"];
const LIBRARIES: [&str; 6] = [
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/aarch64-linux-gnu",
    "usr/lib64",
    "usr/lib",
    "usr/local/nvidia/lib64",
    ".singularity.d/libs",
];

/// The indices of the adapters that this process may use, and what is to be said of missing cards.
pub(super) fn screen(adapters: &[AdapterInfo]) -> (Vec<usize>, Option<String>) {
    let list = std::env::var(VISIBLE).ok();
    let kept = match &list {
        Some(list) => visible(adapters, list, bus_of_uuid),
        None => (0..adapters.len()).collect(),
    };
    let is_nvidia = |adapter: &AdapterInfo| adapter.vendor == VENDOR;
    let missing = if kept.iter().any(|&index| is_nvidia(&adapters[index])) {
        None
    } else if adapters.iter().any(is_nvidia) {
        list.map(|list| {
            format!("{VISIBLE}=\"{list}\" hides every NVIDIA card; ask the scheduler for one, or unset it")
        })
    } else {
        remedy(Path::new("/"))
            .map(|remedy| format!("an NVIDIA card is present, but Vulkan cannot see it; {remedy}"))
    };
    (kept, missing)
}

/// The NVIDIA adapters that `list` names, in its order, and then those of other vendors. As in CUDA,
/// the list ends at the first entry that names no card. Cards are numbered along the PCI bus.
pub(super) fn visible(
    adapters: &[AdapterInfo],
    list: &str,
    bus_of_uuid: impl Fn(&str) -> Option<String>,
) -> Vec<usize> {
    let (mut cards, others): (Vec<_>, Vec<_>) =
        (0..adapters.len()).partition(|&index| adapters[index].vendor == VENDOR);
    let address = |index: usize| bus_address(&adapters[index].device_pci_bus_id);
    cards.sort_by_key(|&index| address(index));
    // Each API lists every card again.
    let number = |card: usize| {
        let earlier = cards.iter().take_while(|&&other| other != card);
        earlier.filter(|&&other| adapters[other].backend == adapters[card].backend).count()
    };
    let mut kept = Vec::new();
    for entry in list.split(',').map(str::trim) {
        let bus = entry.starts_with("GPU-").then(|| bus_of_uuid(entry)).flatten();
        let is_named = |card: &usize| match &bus {
            Some(bus) => address(*card) == bus_address(bus),
            None => entry.parse() == Ok(number(*card)),
        };
        let named: Vec<_> =
            cards.iter().copied().filter(|card| is_named(card) && !kept.contains(card)).collect();
        if named.is_empty() {
            break;
        }
        kept.extend(named);
    }
    [kept, others].concat()
}

/// The numbers of an address such as 0000:3b:00.0, which programs pad to different widths.
fn bus_address(text: &str) -> Vec<u32> {
    text.trim().split([':', '.']).filter_map(|part| u32::from_str_radix(part, 16).ok()).collect()
}

/// The PCI address of the card whose UUID starts with `prefix`.
fn bus_of_uuid(prefix: &str) -> Option<String> {
    let query = ["--query-gpu=uuid,pci.bus_id", "--format=csv,noheader"];
    let listing =
        String::from_utf8(Command::new("nvidia-smi").args(query).output().ok()?.stdout).ok()?;
    let line = listing.lines().find(|line| line.starts_with(prefix))?;
    Some(line.split_once(',')?.1.into())
}

/// What would let Vulkan see the card of the system at `root`, if that has one.
pub(super) fn remedy(root: &Path) -> Option<String> {
    let find = |folders: &[&str], name: &str| {
        folders.iter().map(|folder| root.join(folder).join(name)).find(|path| path.exists())
    };
    find(&["dev"], "nvidiactl")?;
    let mut steps = Vec::new();
    if find(&LIBRARIES, "libvulkan.so.1").is_none() {
        steps.push(
            "install the Vulkan loader (libvulkan1, vulkan-loader, or conda-forge's libvulkan-loader)"
                .to_owned(),
        );
    }
    let files = ["nvidia_icd.json", "nvidia_icd.x86_64.json"];
    let driver_file = |folders| files.iter().find_map(|name| find(folders, name));
    let is_registered = driver_file(&SEARCHED[..]).is_some();
    if let Some(file) = driver_file(&OVERLOOKED[..]).filter(|_| !is_registered) {
        steps.push(format!("set VK_DRIVER_FILES={}", file.display()));
    } else if find(&LIBRARIES, "libGLX_nvidia.so.0").is_none() {
        steps.push(
            "add the driver's graphics libraries: in a container, set \
             NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics; on a host, install libnvidia-gl"
                .into(),
        );
    } else if !is_registered {
        steps.push(
            "write {\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": \
             \"libGLX_nvidia.so.0\", \"api_version\": \"1.3.0\"}} to a file, and set \
             VK_DRIVER_FILES to its path"
                .into(),
        );
    }
    if steps.is_empty() {
        return Some(
            "check that the job was given the card and that it is not in MIG mode; \
             `VK_LOADER_DEBUG=error,warn feedkill devices` shows what fails to load"
                .into(),
        );
    }
    Some(steps.join(", and "))
}
