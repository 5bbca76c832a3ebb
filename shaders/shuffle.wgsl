// Completes stream.wgsl: lanes exchange their end points by subgroup shuffles. A team is a subgroup
// or an aligned part of one, so the driver may choose any subgroup size from LANES up.

// Set to the size of the subgroups, if they do not hold whole teams.
@group(0) @binding(6) var<storage, read_write> wrong_size: u32;

// The lanes to the west and east, as the subgroup numbers them.
var<private> beside: vec2u;

fn exchange(turn: u32, stage: u32, own: Ends, below: Row) -> Ends {
    return Ends(subgroupShuffle(own.east, beside[0]), subgroupShuffle(own.west, beside[1]));
}

@compute @workgroup_size(LANES * TEAMS)
fn advance(
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) invocation: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(num_subgroups) subgroups: u32,
) {
    if size < LANES || subgroups > (LANES * TEAMS + size - 1u) / size {
        wrong_size = size;
    }
    beside = invocation / LANES * LANES + vec2u(invocation - 1u, invocation + 1u) % LANES;
    stream(group, subgroup * size + invocation);
}
