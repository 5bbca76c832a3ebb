/* A stand-in for the Vulkan loader, which presents software Vulkan as a discrete NVIDIA card.
 *
 * It has such a card's three heaps, reports their use, and fails an allocation that does not fit.
 * The card lies on PCI bus 0, as on Azure, and its UUID is the bytes 0xc0 to 0xcf.
 *
 *   REAL_LOADER  The path of the system's libvulkan.so.1.
 *   BAR_MIB      The size of the heap that is on the card and that the host can see.
 */
#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ON_CARD VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

enum { CARD, HOST, BAR, HEAPS };

static const VkMemoryType TYPES[] = {
    {ON_CARD, CARD},
    {MAPPABLE, HOST},
    {MAPPABLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, HOST},
    {MAPPABLE | ON_CARD, BAR},
};

/* The software driver may lack these, so they are added to its list and kept from it. */
static const VkExtensionProperties ADDED[] = {
    {VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1},
    {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1},
};

/* The functions of the real loader that are wrapped. */
#define WRAPPED(EACH)                          \
    EACH(vkGetDeviceProcAddr)                  \
    EACH(vkGetPhysicalDeviceProperties)        \
    EACH(vkGetPhysicalDeviceProperties2)       \
    EACH(vkGetPhysicalDeviceMemoryProperties)  \
    EACH(vkGetPhysicalDeviceMemoryProperties2) \
    EACH(vkEnumerateDeviceExtensionProperties) \
    EACH(vkCreateDevice)                       \
    EACH(vkGetBufferMemoryRequirements)        \
    EACH(vkAllocateMemory)                     \
    EACH(vkFreeMemory)
#define DECLARE(name) static PFN_##name real_##name;
WRAPPED(DECLARE)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VkDeviceSize used[HEAPS];
static struct Allocation {
    VkDeviceMemory memory;
    VkDeviceSize size;
    uint32_t heap;
    struct Allocation *next;
} *allocations;

static VkDeviceSize heap_size(uint32_t heap) {
    return heap == BAR ? (VkDeviceSize)atoi(getenv("BAR_MIB")) << 20 : (VkDeviceSize)8 << 30;
}

/* The structure of this type among those that extend `first`, or NULL. */
static void *extension(void *first, VkStructureType type) {
    VkBaseOutStructure *link = first;
    while (link && link->sType != type) link = link->pNext;
    return link;
}

static void our_vkGetPhysicalDeviceProperties(VkPhysicalDevice card, VkPhysicalDeviceProperties *out) {
    real_vkGetPhysicalDeviceProperties(card, out);
    out->vendorID = 0x10de;
    out->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void our_vkGetPhysicalDeviceProperties2(VkPhysicalDevice card, VkPhysicalDeviceProperties2 *out) {
    real_vkGetPhysicalDeviceProperties2(card, out);
    our_vkGetPhysicalDeviceProperties(card, &out->properties);
    VkPhysicalDevicePCIBusInfoPropertiesEXT *address =
        extension(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
    if (address) {
        address->pciDomain = 1;
        address->pciBus = address->pciDevice = address->pciFunction = 0;
    }
    VkPhysicalDeviceIDProperties *id = extension(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    for (int byte = 0; id && byte < VK_UUID_SIZE; byte++) id->deviceUUID[byte] = 0xc0 + byte;
}

static void our_vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice card, VkPhysicalDeviceMemoryProperties *out) {
    *out = (VkPhysicalDeviceMemoryProperties){.memoryTypeCount = COUNT(TYPES), .memoryHeapCount = HEAPS};
    memcpy(out->memoryTypes, TYPES, sizeof TYPES);
    for (uint32_t heap = 0; heap < HEAPS; heap++)
        out->memoryHeaps[heap] = (VkMemoryHeap){heap_size(heap), heap == HOST ? 0 : VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
}

static void our_vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice card, VkPhysicalDeviceMemoryProperties2 *out) {
    our_vkGetPhysicalDeviceMemoryProperties(card, &out->memoryProperties);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        extension(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    for (uint32_t heap = 0; budget && heap < HEAPS; heap++) {
        budget->heapBudget[heap] = heap_size(heap);
        budget->heapUsage[heap] = used[heap];
    }
}

static VkResult our_vkEnumerateDeviceExtensionProperties(VkPhysicalDevice card, const char *layer, uint32_t *count,
                                                         VkExtensionProperties *out) {
    VkResult result = real_vkEnumerateDeviceExtensionProperties(card, layer, count, out);
    if (out) memcpy(out + *count, ADDED, sizeof ADDED);
    *count += COUNT(ADDED);
    return result;
}

static VkResult our_vkCreateDevice(VkPhysicalDevice card, const VkDeviceCreateInfo *asked,
                                   const VkAllocationCallbacks *callbacks, VkDevice *out) {
    const char *names[asked->enabledExtensionCount + 1];
    VkDeviceCreateInfo info = *asked;
    info.ppEnabledExtensionNames = names;
    info.enabledExtensionCount = 0;
    for (uint32_t index = 0; index < asked->enabledExtensionCount; index++) {
        const char *name = asked->ppEnabledExtensionNames[index];
        if (strcmp(name, ADDED[0].extensionName) && strcmp(name, ADDED[1].extensionName))
            names[info.enabledExtensionCount++] = name;
    }
    return real_vkCreateDevice(card, &info, callbacks, out);
}

/* A buffer may lie in any heap. An image keeps the driver's one type, which is the first here too. */
static void our_vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *out) {
    real_vkGetBufferMemoryRequirements(device, buffer, out);
    out->memoryTypeBits = (1 << COUNT(TYPES)) - 1;
}

static VkResult our_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *asked,
                                     const VkAllocationCallbacks *callbacks, VkDeviceMemory *out) {
    uint32_t heap = TYPES[asked->memoryTypeIndex].heapIndex;
    VkMemoryAllocateInfo info = *asked;
    info.memoryTypeIndex = 0;
    pthread_mutex_lock(&lock);
    VkResult result = used[heap] + info.allocationSize > heap_size(heap)
                          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                          : real_vkAllocateMemory(device, &info, callbacks, out);
    if (result == VK_SUCCESS) {
        struct Allocation *added = malloc(sizeof *added);
        *added = (struct Allocation){*out, info.allocationSize, heap, allocations};
        allocations = added;
        used[heap] += info.allocationSize;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

static void our_vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *callbacks) {
    pthread_mutex_lock(&lock);
    struct Allocation **link = &allocations;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    struct Allocation *found = *link;
    if (found) {
        used[found->heap] -= found->size;
        *link = found->next;
        free(found);
    }
    real_vkFreeMemory(device, memory, callbacks);
    pthread_mutex_unlock(&lock);
}

static PFN_vkVoidFunction wrapped(const char *name, PFN_vkVoidFunction real);

static PFN_vkVoidFunction our_vkGetDeviceProcAddr(VkDevice device, const char *name) {
    return wrapped(name, real_vkGetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction wrapped(const char *name, PFN_vkVoidFunction real) {
#define REPLACE(function)                                                    \
    if (real && !(strcmp(name, #function) && strcmp(name, #function "KHR"))) { \
        real_##function = (PFN_##function)real;                              \
        return (PFN_vkVoidFunction)our_##function;                           \
    }
    WRAPPED(REPLACE)
    return real;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    void *loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW | RTLD_DEEPBIND);
    PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    return wrapped(name, find(instance, name));
}
