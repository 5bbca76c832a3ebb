//! NVIDIA cards on clusters: selecting those allocated to this job, and diagnosing why Vulkan sees
//! none.

use std::path::Path;

use super::identity::Listing;

const VENDOR: u32 = 0x10de;
/// Job schedulers allocate cards through this variable. Vulkan itself ignores it.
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

/// What NVIDIA's Vulkan driver loads even without a display, and the packages that hold it.
const DRIVER_NEEDS: [(&str, &str); 2] = [
    ("libEGL.so.1", "libegl1, libglvnd-egl, or conda-forge's libegl"),
    ("libXext.so.6", "libxext6, libXext, or conda-forge's xorg-libxext"),
];

/// Returns the indices of the adapters that this process may use, and a message if a card is
/// missing.
pub(super) fn select_visible(adapters: &[Listing]) -> (Vec<usize>, Option<String>) {
    let list = std::env::var(VISIBLE).ok();
    let kept = match &list {
        Some(list) => visible(adapters, list),
        None => (0..adapters.len()).collect(),
    };
    let is_nvidia = |adapter: &Listing| adapter.info.vendor == VENDOR;
    let missing = if kept.iter().any(|&index| is_nvidia(&adapters[index])) {
        None
    } else if adapters.iter().any(is_nvidia) {
        list.map(|list| {
            format!("{VISIBLE}=\"{list}\" hides every NVIDIA card; ask the scheduler for one, or unset it")
        })
    } else {
        remedy(Path::new("/"), &std::env::var("LD_LIBRARY_PATH").unwrap_or_default())
            .map(|remedy| format!("an NVIDIA card is present, but Vulkan cannot see it; {remedy}"))
    };
    (kept, missing)
}

/// The NVIDIA adapters that `list` names, in its order, and then those of other vendors. As in CUDA,
/// the list ends at the first entry that names no card. Cards are numbered along the PCI bus.
pub(super) fn visible(adapters: &[Listing], list: &str) -> Vec<usize> {
    let (mut cards, others): (Vec<_>, Vec<_>) =
        (0..adapters.len()).partition(|&index| adapters[index].info.vendor == VENDOR);
    cards.sort_by_key(|&card| adapters[card].identity.address);
    // Each API lists every card again.
    let number = |card: usize| {
        let earlier = cards.iter().take_while(|&&other| other != card);
        earlier
            .filter(|&&other| adapters[other].info.backend == adapters[card].info.backend)
            .count()
    };
    // A UUID may be abbreviated, as long as it matches only one card.
    let number_of_uuid = |prefix: &str| {
        let digits = prefix.replace('-', "").to_lowercase();
        let uuid = |card: usize| {
            Some(format!("{:032x}", u128::from_be_bytes(adapters[card].identity.uuid?)))
        };
        let mut named =
            cards.iter().filter(|&&card| uuid(card).is_some_and(|it| it.starts_with(&digits)));
        named.next().filter(|_| named.next().is_none()).map(|&card| number(card))
    };
    let mut kept = Vec::new();
    for entry in list.split(',').map(str::trim) {
        let wanted = entry.strip_prefix("GPU-").map_or(entry.parse().ok(), number_of_uuid);
        let is_named = |card: &usize| Some(number(*card)) == wanted && !kept.contains(card);
        let named: Vec<_> = cards.iter().copied().filter(is_named).collect();
        if named.is_empty() {
            break;
        }
        kept.extend(named);
    }
    [kept, others].concat()
}

/// Returns advice on making the NVIDIA card visible to Vulkan, or `None` if the file system at
/// `root` shows no card. Libraries are also searched for in `library_path`.
pub(super) fn remedy(root: &Path, library_path: &str) -> Option<String> {
    let libraries: Vec<_> =
        library_path.split(':').filter(|it| !it.is_empty()).chain(LIBRARIES).collect();
    let find = |folders: &[&str], name: &str| {
        folders.iter().map(|folder| root.join(folder).join(name)).find(|path| path.exists())
    };
    find(&["dev"], "nvidiactl")?;
    let mut steps = Vec::new();
    if find(&libraries, "libvulkan.so.1").is_none() {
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
    } else if find(&libraries, "libGLX_nvidia.so.0").is_none() {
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
    for (library, packages) in DRIVER_NEEDS {
        if find(&libraries, library).is_none() {
            steps.push(format!("install {library}, which the driver loads ({packages})"));
        }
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
