//! Identifies a physical card, however many drivers and APIs list it.

/// These are read from Vulkan where possible. wgpu does not report a UUID, and leaves the address
/// blank on bus 0, where Azure puts its cards.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Identity {
    /// The PCI domain, bus, device and function.
    pub address: Option<[u32; 4]>,
    /// Vulkan's `deviceUUID`, which for an NVIDIA card is the UUID that `nvidia-smi` shows.
    pub uuid: Option<[u8; 16]>,
}

impl Identity {
    pub fn of(adapter: &wgpu::Adapter) -> Self {
        Self::from_vulkan(adapter).unwrap_or_else(|| {
            let text = adapter.get_info().device_pci_bus_id;
            let parts = text.split([':', '.']).flat_map(|part| u32::from_str_radix(part, 16));
            Self { address: parts.collect::<Vec<_>>().try_into().ok(), uuid: None }
        })
    }

    #[cfg(not(target_vendor = "apple"))]
    #[allow(unsafe_code)]
    fn from_vulkan(adapter: &wgpu::Adapter) -> Option<Self> {
        use ash::vk;

        // SAFETY: the handle is only queried, and is not destroyed.
        let vulkan = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
        let (instance, device) = (vulkan.shared_instance(), vulkan.physical_device_capabilities());
        if instance.instance_api_version().min(device.properties().api_version)
            < vk::API_VERSION_1_1
        {
            return None;
        }
        let has_address = device.supports_extension(ash::ext::pci_bus_info::NAME);
        let mut id = vk::PhysicalDeviceIDProperties::default();
        let mut bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
        if has_address {
            properties = properties.push_next(&mut bus);
        }
        // SAFETY: the device belongs to the instance, and both have Vulkan 1.1, which has this query.
        unsafe {
            let raw = instance.raw_instance();
            raw.get_physical_device_properties2(vulkan.raw_physical_device(), &mut properties);
        }
        let address = [bus.pci_domain, bus.pci_bus, bus.pci_device, bus.pci_function];
        Some(Self { address: has_address.then_some(address), uuid: Some(id.device_uuid) })
    }

    #[cfg(target_vendor = "apple")]
    fn from_vulkan(_: &wgpu::Adapter) -> Option<Self> {
        None
    }
}

/// An adapter as the system lists it.
#[derive(Clone, Debug)]
pub(super) struct Listing {
    pub info: wgpu::AdapterInfo,
    pub identity: Identity,
}

impl Listing {
    /// Whether the two listings are the same card under the same driver. The Vulkan loader lists a
    /// card once for every manifest that names its driver.
    pub fn repeats(&self, other: &Self) -> bool {
        let driver = |it: &Self| (it.info.backend, it.info.device, it.info.driver.clone());
        self.identity != Identity::default()
            && self.identity == other.identity
            && driver(self) == driver(other)
    }
}
